"""Finds lengths of time in text: "90 seconds", "an hour and a half", "两分半"."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from voiced.skills.wording import Language, language_file
from voiced.text import any_of

_DIGITS = r"[0-9]*\.?[0-9]+"
_NEXT_SMALLER = {86_400: 3600, 3600: 60, 60: 1}


class Duration(NamedTuple):
    start: int
    end: int
    seconds: float


class Durations:
    """Reads the notation that the [durations] table of a language's file describes."""

    def __init__(self, notation: dict[str, Any]) -> None:
        groups: dict[str, dict[str, int]] = notation["numbers"]
        self._numbers = {word: value for group in groups.values() for word, value in group.items()}
        self._fractions: dict[str, float] = notation["fractions"]
        self._units = {
            word: int(unit) for unit, words in notation["units"].items() for word in words
        }
        in_words = re.sub(r"<(\w+)>", lambda name: any_of(groups[name[1]]), notation["number"])
        number = f"(?:{_DIGITS}|{in_words})"
        fraction = any_of(self._fractions)
        start = notation["start"]
        joint = notation["joint"]
        end = notation["end"]
        unit = f"{notation['before_unit']}(?P<unit>{any_of(self._units)}){end}"
        part = (
            f"(?:(?P<fraction>{fraction})|(?P<whole>{number})(?:{joint}(?P<more>{fraction}))?){unit}"
            f"(?:{joint}(?P<after>{fraction}){end}(?!{unit.replace('?P<unit>', '?:')}))?"
        )
        self._first = re.compile(start + part)
        self._further = re.compile(joint + part)
        self._without_unit = re.compile(f"{joint}(?!an?$)({number})$")
        self._number_word = re.compile(any_of(self._numbers))
        self._only_number = re.compile(number)

    def is_number(self, text: str) -> bool:
        return bool(self._only_number.fullmatch(text))

    def find(self, text: str) -> Iterator[Duration]:
        end = 0
        while part := self._first.search(text, end):
            start = part.start()
            seconds = 0.0
            while part:
                unit = self._units[part["unit"]]
                end = part.end()
                seconds += self._amount(part) * unit
                part = self._further.match(text, end)
            if unit in _NEXT_SMALLER and (rest := self._without_unit.match(text, end)):
                seconds = seconds + self.value(rest[1]) * _NEXT_SMALLER[unit]
                end = rest.end()
            yield Duration(start, end, seconds)

    def _amount(self, part: re.Match[str]) -> float:
        fractions = filter(None, part.group("fraction", "more", "after"))
        return self.value(part["whole"] or "") + sum(self._fractions[word] for word in fractions)

    def value(self, number: str) -> float:
        if re.fullmatch(_DIGITS, number):
            return float(number)
        total = pending = 0
        for word in self._number_word.findall(number):
            value = self._numbers[word]
            if value in (10, 100):
                total = total + (pending or 1) * value
                pending = 0
            else:
                pending += value
        return total + pending


@cache
def durations(language: Language) -> Durations:
    return Durations(language_file(language, "common")["durations"])
