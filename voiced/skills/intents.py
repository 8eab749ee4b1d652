"""The short commands that the STT listens for when it is unsure of a few words."""

from collections.abc import Sequence
from itertools import product
from typing import get_args

from voiced.skills.grammar import Command, grammar, parse
from voiced.skills.sentence import Sentence
from voiced.skills.wording import Language, language_file

PARTS = ("timers", "clock", "media", "voice")


class Intents:
    """Both grammars always apply; `languages` chooses only the vocabulary that hints the STT."""

    def __init__(self, languages: Sequence[str]) -> None:
        for language, part in product(get_args(Language), PARTS):
            grammar(language, part)
        self.vocabulary: list[str] = [
            word
            for language in get_args(Language)
            if language in languages
            for word in language_file(language, "common")["vocabulary"]
        ]

    def match(self, text: str) -> Command | None:
        return next(filter(None, (parse(Sentence(text), part) for part in PARTS)), None)
