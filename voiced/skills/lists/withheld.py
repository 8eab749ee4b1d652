"""Stands in for the list skill in a session that was not granted the user's lists."""

from voiced.skills.base import Action, Skill
from voiced.skills.sentence import Sentence
from voiced.skills.topics import SkillTopic
from voiced.skills.wording import Wording


class WithheldListSkill(Skill):
    name = "lists"
    topics = ("list", "note")

    def match(self, sentence: Sentence) -> None:
        return None

    def interpret(self, sentence: Sentence, topic: SkillTopic) -> Action:
        return Action.refusing(Wording(sentence.language, "refusals").say("lists_withheld"))
