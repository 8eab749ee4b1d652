"""Recognises the built-in commands."""

from collections.abc import Sequence
from typing import get_args

from voiced.skills.grammar import Command, grammar
from voiced.skills.wording import Language, language_file


class Intents:
    """Both grammars always apply; `languages` chooses only the vocabulary that hints the STT."""

    def __init__(self, languages: Sequence[str]) -> None:
        self._grammars = [grammar(language) for language in get_args(Language)]
        self.vocabulary: list[str] = [
            word
            for language in get_args(Language)
            if language in languages
            for word in language_file(language)["vocabulary"]
        ]

    def match(self, text: str) -> Command | None:
        return next(filter(None, (each.parse(text) for each in self._grammars)), None)
