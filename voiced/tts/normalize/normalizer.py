"""Normalises a streamed text into the words that a person reading it aloud would say."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from importlib import import_module
from typing import NamedTuple

import regex

from voiced.tts.languages import language_of
from voiced.tts.normalize import markup
from voiced.tts.normalize.rules import LETTER, Rule
from voiced.tts.normalize.scanner import NeedMoreTextError, Pattern, Scanner
from voiced.tts.words import Word

_RULE_MODULES = {
    "en": "english",
    "zh": "mandarin",
}  # imported on first use: their libraries are slow
_TABLE_LINES = 10  # with the heading and the rule under it
_NUMBER = Pattern(r"[-−]?(?:\p{Sc}|US\$)? ?\.?\d|\(\d")
_NUMBER_AND_IDEOGRAPH = Pattern(r"-?\p{Sc}?[\d.,:/%°℃~-]{1,24}+[a-zA-Z]{0,3}+ ?(\p{Han})")


class LanguageRules(NamedTuple):
    numbers: list[Rule]
    others: list[Rule]
    and_so_on: str


@cache
def rules_for(language: str) -> LanguageRules:
    """Imports and compiles a language's rules, which is slow the first time."""
    if language not in _RULE_MODULES:
        return LanguageRules([], [*markup.LAYOUT, *markup.ELSEWHERE, *markup.WORDS], "")
    module = import_module(f"voiced.tts.normalize.{_RULE_MODULES[language]}")
    return LanguageRules(
        module.NUMBERS, [*markup.LAYOUT, *module.OTHERS, *markup.WORDS], module.AND_SO_ON
    )


@lru_cache(4)
def _pronunciation(entries: tuple[tuple[str, str], ...]) -> Rule:
    """An entry in lower case matches any case; one with capitals matches only itself."""
    ordered = sorted(entries, key=lambda entry: -len(entry[0]))
    phrases = "|".join(
        f"((?{'i' if phrase.islower() else ''}:{regex.escape(phrase)}))" for phrase, _ in ordered
    )
    return Rule(
        rf"(?:{phrases})(?!(?<={LETTER}){LETTER})",
        lambda found: ordered[(found.lastindex or 0) - 1][1],
    )


class TextNormalizer:
    """Takes tokens and gives words, each only once no further token could change its reading."""

    def __init__(self, languages: Sequence[str], pronounce: Mapping[str, str]) -> None:
        self._scanner = Scanner()
        self._languages = languages
        self._language = languages[0]  # of the last word
        self._user_rules = [_pronunciation(tuple(pronounce.items()))] if pronounce else []
        self._hidden_until: Pattern | None = None
        self._table_lines = 0

    @property
    def finished(self) -> bool:
        """Whether the text is closed, and all of it has been read."""
        return self._scanner.finished

    def feed(self, token: str) -> None:
        self._scanner.feed(token)

    def close(self) -> None:
        self._scanner.close()

    def next_word(self) -> Word | None:
        """The next word; None if more text is needed, or if there is no more."""
        try:
            while self._scanner.peek(markup.ANYTHING):
                if said := self._read():
                    mark = said[-1] if said[-1] in ",.!?" else ""
                    text = said.removesuffix(mark)
                    self._language = language_of(text, self._languages) or self._language
                    return Word(text, self._scanner.position, self._language, mark)
        except NeedMoreTextError:
            pass
        return None

    def _read(self) -> str:
        """Consumes one match and returns its reading, or changes nothing and raises."""
        take = self._scanner.take
        if self._hidden_until:
            if take(self._hidden_until):
                self._hidden_until = None
            else:
                take(markup.ANYTHING)
        elif take(markup.SPACE):
            pass
        elif opening := take(markup.HIDDEN):
            self._hidden_until = markup.closing(opening)
            return "." if opening["fence"] else ""
        elif take(markup.FURTHER_ROW):
            return self._start_row(self._table_lines + 1)
        elif take(markup.FIRST_ROW):
            return self._start_row(1)
        else:
            for rule in self._rules():
                if found := take(rule.pattern):
                    return rule.read(found)
            take(markup.ANYTHING)
        return ""

    def _rules(self) -> list[Rule]:
        """Numbers are read in the language before them, or in that of an ideograph after them."""
        language = self._language
        if not self._scanner.peek(_NUMBER):
            return self._user_rules + rules_for(language).others
        if found := self._scanner.peek(_NUMBER_AND_IDEOGRAPH):
            language = language_of(found[1], self._languages) or language
        return self._user_rules + rules_for(language).numbers + rules_for(language).others

    def _start_row(self, line: int) -> str:
        self._table_lines = line
        if line > _TABLE_LINES:
            self._hidden_until = markup.LINE_END
        return rules_for(self._language).and_so_on if line == _TABLE_LINES + 1 else ""
