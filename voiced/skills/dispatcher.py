"""Finds the skill that a sentence is for."""

from collections.abc import Sequence
from dataclasses import dataclass

from voiced.skills.base import Action, FollowUp, Outcome, Skill
from voiced.skills.sentence import Sentence
from voiced.skills.topics import Classifier, SkillTopic
from voiced.skills.wording import Wording

MAX_CHARACTERS = 1000  # of a sentence that a skill reads


@dataclass(frozen=True)
class Refusal:
    """The request is for an action or for live data, and no skill can serve it."""

    reply: str

    def as_action(self) -> Action:
        return Action.answering(lambda: Outcome(self.reply, succeeded=False))


class Dispatcher:
    """Nothing here has side effects, so it is safe for a speculative turn."""

    def __init__(self, skills: Sequence[Skill], classifier: Classifier | None) -> None:
        self.skills = skills
        self._classifier = classifier
        self._by_topic: dict[str, tuple[Skill, SkillTopic]] = {
            topic: (skill, topic) for skill in skills for topic in skill.topics
        }

    def match(self, sentence: Sentence, follow_up: FollowUp | None = None) -> Action | None:
        """The action, if the words alone tell it."""
        if len(sentence.text) > MAX_CHARACTERS:
            return None
        readers = [skill.match for skill in self.skills]
        return next(filter(None, (read(sentence) for read in [follow_up, *readers] if read)), None)

    def interpret(self, sentence: Sentence) -> Action | Refusal | None:
        """For a sentence that nothing matched. None if it is conversation."""
        if not (self._classifier and (topic := self._classifier.topic(sentence.text))):
            return None
        if topic in self._by_topic and len(sentence.text) <= MAX_CHARACTERS:
            skill, its_topic = self._by_topic[topic]
            if action := skill.interpret(sentence, its_topic):
                return action
        return Refusal(Wording(sentence.language, "refusals").say(topic))
