"""Answers "What can you do?" from what is enabled."""

from collections.abc import Sequence

from voiced.config.sections.tools import ToolsSettings
from voiced.skills.base import Action, Outcome, Skill
from voiced.skills.grammar import parse
from voiced.skills.sentence import Sentence
from voiced.skills.topics import SkillTopic
from voiced.skills.wording import Language, Wording

_MOST_NAMED = 5  # of the user's own tools


class HelpSkill(Skill):
    name = "help"
    topics = ("help",)

    def __init__(self, skills: Sequence[Skill], tools: ToolsSettings) -> None:
        self._skills = skills
        self._tools = tools

    def match(self, sentence: Sentence) -> Action | None:
        if sentence.follows_chat and sentence.plain == "help":
            return None
        return self.interpret(sentence, "help") if parse(sentence, self.name) else None

    def interpret(self, sentence: Sentence, topic: SkillTopic) -> Action:
        return Action.answering(
            lambda: Outcome(self._answer(sentence.language), informs_model=False)
        )

    def _answer(self, language: Language) -> str:
        wording = Wording(language, self.name)
        separator = wording.say("separator")
        abilities = separator.join(
            filter(None, (each.abilities(language) for each in self._skills))
        )
        commands = self._tools.commands
        own = [name.replace("_", " ") for name in (*commands, *self._tools.servers)]
        if len(own) > _MOST_NAMED:
            own[_MOST_NAMED:] = [wording.say("more", count=len(own) - _MOST_NAMED)]
        tools = wording.say("tools", tools=separator.join(own)) if own else wording.say("no_tools")
        return wording.together(wording.say("abilities", abilities=abilities), tools)
