"""Normalisation rules: a pattern, and the words to say for its match."""

import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

import regex

from voiced.text import any_of
from voiced.tts.normalize.scanner import Match, Pattern, before

UNSPACED_LETTER = r"[\p{Han}\p{Hiragana}\p{Katakana}ー]"
LETTER = rf"(?:(?!{UNSPACED_LETTER}|\p{{Extended_Pictographic}})[\p{{L}}\d])"
WORD_END = r"(?![\p{Latin}\d])"
LINE_START = r"(?<=(?:\A\ufeff?|\n)[ \t>]{0,16})"
# As in "3,5 °C", in a language that otherwise has a decimal point.
DECIMAL_COMMA = r",(?<=(?<![\d,.])\d{1,3},)(?=\d\d? ?[°℃€])"
VULGAR_FRACTION = "[¼-¾⅐-⅞]"

Reading = str | Callable[[Match], str]

compiled = cache(Pattern)  # languages share many patterns, and compiling is slow


class Rule:
    """The reading is words, a closing mark (one of `,.!?`), both, or nothing."""

    def __init__(self, source: str, reading: Reading = "") -> None:
        self.pattern = compiled(source)
        self._reading = reading

    def read(self, found: Match) -> str:
        return self._reading if isinstance(self._reading, str) else self._reading(found)


def table(readings: Mapping[str, str], before: str = "", after: str = "") -> Rule:
    """A rule that reads each key as its value, between the patterns `before` and `after`."""
    return Rule(f"{before}({any_of(readings)}){after}", lambda found: readings[found[1]])


def follows(source: str) -> Callable[[Match], bool]:
    """A test of whether the text before a match ends with this pattern."""
    pattern = regex.compile(f"(?r){source}")
    return lambda found: bool(pattern.match(before(found)))


def fraction_parts(text: str) -> list[str]:
    """The numerator and the denominator of "3/4" or "¾"."""
    return regex.split("[/⁄]", unicodedata.normalize("NFKC", text))


def roman_value(numeral: str) -> int:
    values = [{"I": 1, "V": 5, "X": 10, "L": 50}[letter] for letter in numeral]
    return sum(-this if this < after else this for this, after in pairwise([*values, 0]))


@dataclass(frozen=True)
class Vocabulary:
    """A language's words for the rules that all languages share."""

    signs: Mapping[str, str]
    number: Callable[[str], str]  # of digits, with a decimal point if any
    fraction: Callable[[str, str], str]
    power: Callable[[str], str]  # of an exponent that is already in words
    percent: str  # "{}" stands for the number
    link: str  # comes before the host of an address whose path is left out
    code_left_out: str
    only_emoji: str
    and_so_on: str = ""
    # Readings between two operands, where they differ, and of the joints of a formula.
    in_formula: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class LanguageRules:
    """Rules by what their match starts with, so that a plain word is tried against few."""

    vocabulary: Vocabulary
    numbers: list[Rule]
    words: list[Rule]
    signs: list[Rule]
