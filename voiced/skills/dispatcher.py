"""Finds the skill that a sentence is for."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import get_args

from voiced.skills import context, rewording
from voiced.skills.answers import unread
from voiced.skills.base import Action, FollowUp, Skill
from voiced.skills.patterns import patterns
from voiced.skills.sentence import MAX_CHARACTERS, Sentence
from voiced.skills.topics import Classifier, SkillTopic, Topic
from voiced.skills.wording import Language, Wording

# These replies repeat the question, so they stay true whatever was left out of it.
_ECHOED: tuple[Topic, ...] = ("arithmetic", "units", "spelling")


class Dispatcher:
    """Nothing here has side effects, so it is safe for a speculative turn."""

    def __init__(self, skills: Sequence[Skill], classifier: Classifier | None) -> None:
        self.skills = skills
        self._classifier = classifier
        self._by_topic: dict[str | None, tuple[Skill, SkillTopic]] = {
            topic: (skill, topic) for skill in skills for topic in skill.topics
        }
        if classifier:
            for language, part in product(get_args(Language), ("context", "rewording")):
                patterns(language, part).precompile()

    def match(self, sentence: Sentence, follow_up: FollowUp | None = None) -> Action | None:
        """The action, if the words alone tell it."""
        if len(sentence.text) > MAX_CHARACTERS:
            return None
        if follow_up and (action := follow_up(sentence)):
            return replace(action, topic=sentence.follows_topic)
        for skill in self.skills:
            if action := skill.match(sentence):
                return replace(action, topic=next(iter(skill.topics), None))
        return None

    def interpret(self, sentence: Sentence, follow_up: FollowUp | None = None) -> Action | None:
        """For a sentence that nothing matched. None if it is conversation."""
        if not self._classifier:
            return None
        classify = partial(self._classifier.topic, follows=sentence.follows_topic)
        topic = classify(sentence.text) or unread.topic_of(sentence)
        wholes = rewording.whole_wordings(sentence)
        clauses = rewording.clause_wordings(sentence, any_lead_in=topic in _ECHOED)
        for wording in (*wholes, *clauses):
            if wording.text != sentence.verbatim and (action := self.match(wording, follow_up)):
                return action
            # An aside can mislead the classifier: "someone's at the door, hold the timer".
            for each in dict.fromkeys([topic, classify(wording.text)] if topic else []):
                if action := self._read_freely(wording, each):
                    return action
        if not topic:
            return context.refusal(sentence)
        if topic in self._by_topic and len(sentence.text) <= MAX_CHARACTERS:
            skill, its_topic = self._by_topic[topic]
            if skill.leaves_to_model(sentence, its_topic):
                return None
        return Action.refusing(Wording(sentence.language, "refusals").say(topic), topic)

    def may_be_request(self, sentence: Sentence) -> bool:
        if not self._classifier:
            return False
        return self._classifier.may_be_request(sentence.text, follows_chat=sentence.follows_chat)

    def _read_freely(self, sentence: Sentence, topic: Topic | None) -> Action | None:
        if topic not in self._by_topic or len(sentence.text) > MAX_CHARACTERS:
            return None
        skill, its_topic = self._by_topic[topic]
        action = skill.interpret(sentence, its_topic)
        return action and replace(action, topic=topic)
