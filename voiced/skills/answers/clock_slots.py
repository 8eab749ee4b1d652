"""Takes the places, dates, times and lengths of time out of a sentence."""

import re
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from voiced.skills.answers.days import Day, Span
from voiced.skills.answers.places import HERE, Place, places
from voiced.skills.local_time import conventions
from voiced.skills.numbers import with_digits, with_exact_digits
from voiced.skills.patterns import patterns
from voiced.skills.wording import Language, language_file

_FIRST_MARK = 0xE000  # private use: each slot stands in the text as one such character
_MARK = re.compile("[\ue000-\uf8ff]")
_YEAR_DIGITS = str.maketrans("零〇一二三四五六七八九", "00123456789")


class Time(NamedTuple):
    hour: int
    minute: int
    is_vague: bool  # "5 o'clock" may be in the afternoon


@dataclass(frozen=True)
class Period:
    """A month or a year, which may belong to a date beside it."""

    day: Day


Slot = Place | Day | Time | Span | Period
_LETTERS = {Place: "P", Day: "D", Time: "T", Span: "S", Period: "Y"}


class Slots:
    """`outline` is the sentence with a letter for each slot: P, D, T, S, or Y for a period."""

    def __init__(self, text: str, language: Language, *, needs_place_cue: bool = False) -> None:
        self._rules = patterns(language, "clock")
        self._meanings = language_file(language, "clock")["meanings"]
        self._found: list[Slot] = []
        text = self._rules.rewrite("phrases", _MARK.sub("?", text))
        with_places = not needs_place_cue or self._rules.search("place_cue", text)
        names, holidays = _holidays(language)
        text = names.sub(lambda found: self._mark(holidays[found[0]]), text)
        text = self._take("here", lambda _: HERE, text)
        if with_places and self._rules.without("filler", self._rules.without("time_words", text)):
            for start, end, place in reversed(list(places(language).find(text))):
                text = text[:start] + self._mark(place) + text[end:]
        text = self._rules.rewrite("digits", self._with_digits(text, language))
        for name, read in (("time_of_day", self._time), ("day", self._day), ("span", self._span)):
            text = self._take(name, read, text)
        text = self._take("period", lambda groups: Period(self._day(groups)), text)
        text = self._with_periods_joined(text)
        self.all = [self._slot(mark) for mark in _MARK.findall(text)]
        text = _MARK.sub(lambda mark: _LETTERS[type(self._slot(mark[0]))], text)
        self.outline = " ".join(text.split())

    def _with_digits(self, text: str, language: Language) -> str:
        text = self._rules.rewrite("words", text)
        if language == "en":
            return with_digits(text, language)  # which knows "twenty second"
        text = re.sub("[一二][零〇一二三四五六七八九]{3}年", _year_in_digits, text)
        return with_exact_digits(text, language)

    def _slot(self, mark: str) -> Slot:
        return self._found[ord(mark) - _FIRST_MARK]

    def _mark(self, slot: Slot) -> str:
        self._found.append(slot)
        return chr(_FIRST_MARK + len(self._found) - 1)

    def _take(self, name: str, read: Callable[[dict[str, str]], Slot | None], text: str) -> str:
        def marked(found: re.Match[str]) -> str:
            slot = read({key: value for key, value in found.groupdict().items() if value})
            return found[0] if slot is None else self._mark(slot)

        return self._rules.sub(name, marked, text)

    def _number(self, word: str) -> int:
        return int(word if word.isdecimal() else self._meanings[word])

    def _day(self, groups: dict[str, str]) -> Day:
        if "first" in groups:  # 3/4/2031
            first, second = groups.pop("first"), groups.pop("second")
            is_day_first = int(first) > 12 or (conventions().is_day_first and int(second) <= 12)
            groups["day"], groups["month"] = (first, second) if is_day_first else (second, first)
        rule = "last" if groups.pop("last", "") else ""
        numbers = {key: self._number(word) for key, word in groups.items()}
        if "weekday" in numbers:
            numbers["weekday"] -= 1
        return Day(**numbers, holiday="", rule=rule)

    def _time(self, groups: dict[str, str]) -> Time | None:
        hour, minute = self._number(groups["hour"]), self._number(groups.get("minute", "0"))
        if hour > 23 or minute > 59:
            return None
        if (half := groups.get("half")) and hour <= 12:
            # The meaning is the first hour of the twelve: 晚上12点 is midnight.
            start = self._number(half)
            hour = (start + (hour - start) % 12) % 24
        return Time(hour, minute, not half and 1 <= hour <= 12 and groups["hour"].isdecimal())

    def _span(self, groups: dict[str, str]) -> Span | None:
        parts = [
            Fraction(groups["count"]) * each for each in self._meanings["spans"][groups["unit"]]
        ]
        is_whole = any(parts) and all(part.denominator == 1 for part in parts)
        return Span(*map(int, parts)) if is_whole else None

    def _with_periods_joined(self, text: str) -> str:
        """Each month or year joins the nearest date, or other period, if that lacks it."""
        for mark in _MARK.findall(text):
            if mark not in text or not isinstance(period := self._slot(mark), Period):
                continue
            others = [
                (not isinstance(slot, Day), abs(text.index(each) - text.index(mark)), each, slot)
                for each in _MARK.findall(text)
                if each != mark and isinstance(slot := self._slot(each), Day | Period)
            ]
            if others:
                *_, other, slot = min(others, key=lambda each: each[:2])
                if joined := _joined(slot.day if isinstance(slot, Period) else slot, period.day):
                    new = Period(joined) if isinstance(slot, Period) else joined
                    text = text.replace(other, self._mark(new)).replace(mark, "")
        return text


def _joined(day: Day, period: Day) -> Day | None:
    has_year = (day.year, day.years_ahead, day.months_ahead) != (None, None, None)
    has_month = day.month is not None or day.rule not in ("", "last")
    gives_month = (period.month, period.months_ahead) != (None, None)
    if day.days_ahead is not None or day.weekday is not None or (has_month and gives_month):
        return None
    if has_year and (period.month is None or day.months_ahead is not None):
        return None
    if not (has_month or gives_month):  # "the 5th next year"
        return None
    said = {each.name: getattr(period, each.name) for each in fields(Day)}
    return replace(day, **{key: value for key, value in said.items() if value != getattr(Day, key)})


def _year_in_digits(found: re.Match[str]) -> str:
    return found[0].translate(_YEAR_DIGITS)


@cache
def _holidays(language: Language) -> tuple[re.Pattern[str], dict[str, Day]]:
    days = {
        name.lower().replace("'", ""): Day(holiday=names.partition(", ")[0], rule=rule)
        for rule, names in language_file(language, "clock")["holidays"].items()
        for name in names.split(", ")
    }
    names = "|".join(map(re.escape, sorted(days, key=len, reverse=True)))
    return re.compile(rf"(?<![a-z])(?:{names})(?![a-z])(?![岛点号日])(?! island)"), days
