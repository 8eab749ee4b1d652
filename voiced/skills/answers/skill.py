"""The skill for exact answers that need no clock."""

from typing import get_args

from voiced.skills.answers import arithmetic, chance, conversion, spelling
from voiced.skills.base import Action, Skill
from voiced.skills.patterns import patterns
from voiced.skills.sentence import Sentence
from voiced.skills.topics import SkillTopic
from voiced.skills.wording import Language, Wording

_MATCHERS = (arithmetic.match, conversion.match, spelling.match, chance.match)


class AnswersSkill(Skill):
    name = "answers"
    topics = ("arithmetic", "units", "spelling", "chance")
    description = (
        "Work out a sum or a percentage, convert units, spell a word, flip a coin, roll dice "
        "or pick a random number."
    )

    def __init__(self) -> None:
        for language in get_args(Language):
            for part in (self.name, *self.topics, "unread"):
                patterns(language, part).precompile()

    def match(self, sentence: Sentence) -> Action | None:
        return next(filter(None, (match(sentence) for match in _MATCHERS)), None)

    def interpret(self, sentence: Sentence, topic: SkillTopic) -> Action | None:
        """The classifier confuses these topics, and each reader checks the words for itself."""
        readers = (arithmetic.interpret, conversion.interpret, spelling.interpret, chance.interpret)
        return next(filter(None, (read(sentence) for read in readers)), None)

    def leaves_to_model(self, sentence: Sentence, topic: SkillTopic) -> bool:
        return arithmetic.is_idiom(sentence)

    def abilities(self, language: Language) -> str:
        return Wording(language, self.name).say("abilities")
