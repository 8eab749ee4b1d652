"""Normalisation rules: a pattern, and the words to say for its match."""

from collections.abc import Callable

from voiced.text import any_of
from voiced.tts.normalize.scanner import Match, Pattern

UNSPACED_LETTER = r"[\p{Han}\p{Hiragana}\p{Katakana}ー]"
LETTER = rf"(?:(?!{UNSPACED_LETTER}|\p{{Extended_Pictographic}})[\p{{L}}\p{{N}}])"
WORD_END = rf"(?!{LETTER})"
LINE_START = r"(?<=(?:\A\ufeff?|\n)[ \t>]{0,16})"

Reading = str | Callable[[Match], str]


class Rule:
    """The reading is words, a closing mark (one of `,.!?`), both, or nothing."""

    def __init__(self, source: str, reading: Reading = "") -> None:
        self.pattern = Pattern(source)
        self._reading = reading

    def read(self, found: Match) -> str:
        return self._reading if isinstance(self._reading, str) else self._reading(found)


def table(readings: dict[str, str], before: str = "", after: str = "") -> Rule:
    """A rule that reads each key as its value, between the patterns `before` and `after`."""
    return Rule(f"{before}({any_of(readings)}){after}", lambda found: readings[found[1]])
