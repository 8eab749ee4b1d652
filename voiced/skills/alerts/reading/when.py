"""Finds times in a sentence: "at 7 on weekdays", "in 20 minutes", "明天下午三点"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

from voiced.skills.alerts.reading.keywords import SLOT
from voiced.skills.durations import durations
from voiced.skills.patterns import Patterns, patterns
from voiced.skills.wording import Language

_PART = "when"
_DAY_FIELDS = ("offset", "is_counted", "weekdays", "week", "skips_today", "day", "month", "year")
_MAX_DAYS = 3000


class Clock(NamedTuple):
    hour: int
    minute: int  # negative in "ten to six"
    is_exact: bool  # whether the half of the day is known


@dataclass(frozen=True)
class When:
    """A time as it was said. None is what was left out."""

    seconds: float | None = None  # from now
    clock: Clock | None = None
    period: str | None = None  # morning, noon, afternoon, evening or night
    offset: int | None = None  # days from today
    is_counted: bool | None = None  # "in three days", as against "tomorrow"
    weekdays: tuple[int, ...] | None = None
    week: int | None = None  # 1 is next week
    skips_today: bool | None = None  # "next Monday"
    day: int | None = None
    month: int | None = None
    year: int | None = None
    cycle: str | None = None  # it repeats each day, week, month or year
    problem: str | None = None  # the reply that says why it cannot be used

    @property
    def given(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value is not None}

    @property
    def has_day(self) -> bool:
        return any(name in self.given for name in (*_DAY_FIELDS, "cycle"))

    @property
    def has_time(self) -> bool:
        return bool(self.clock) or self.seconds is not None

    @property
    def is_ambiguous(self) -> bool:
        return bool(self.clock and not (self.clock.is_exact or self.period))

    def updated(self, other: When) -> When:
        """With what `other` gives. A day replaces the day, and a length replaces everything."""
        if other.seconds is not None:
            return other
        cleared: dict[str, Any] = dict.fromkeys(_DAY_FIELDS if other.has_day else ())
        return replace(self, **cleared | other.given)


UNCLEAR = When(problem="when_unclear")


class Part(NamedTuple):
    start: int
    end: int
    when: When


@lru_cache(16)
def parts(text: str, language: Language) -> tuple[Part, ...]:
    """In the order of the text, which is plain. An earlier rule takes words from a later one."""
    found = patterns(language, _PART)
    result: list[Part] = []
    for name, rule in found.table("rules").items():
        if name == "length":
            new = list(_lengths(text, language, rule))
        else:
            new = [Part(*each.span(), _read(each, language)) for each in rule.finditer(text)]
        result += new
        text = masked(text, new)
    return tuple(sorted(result, key=lambda part: part.start))


def masked(text: str, found: Sequence[Part]) -> str:
    """The text at its length, with slots in place of the parts' characters."""
    for start, end, _ in found:
        text = text[:start] + SLOT * (end - start) + text[end:]
    return text


def outline(text: str, found: Sequence[Part]) -> str:
    """The text with one slot for each run of parts."""
    return re.sub(f"{SLOT}(?: ?{SLOT})*", SLOT, masked(text, found))


def combined(found: Sequence[Part]) -> tuple[When, ...]:
    """A time for each clock time. What was said once holds for all, and the rest goes in order."""
    values: dict[str, list[Any]] = {}
    for part in found:
        for name, value in part.when.given.items():
            values.setdefault(name, []).append(value)
    count = len(values.get("clock", [None]))
    if any(len(set(each)) > 1 and len(each) != count for each in values.values()):
        return (UNCLEAR,)
    chosen = ({name: each[n % len(each)] for name, each in values.items()} for n in range(count))
    return tuple(_checked(When(**each)) for each in chosen)


def _checked(when: When) -> When:
    if when.seconds is not None and len(when.given) > 1:
        is_today = when.offset == 0 and not when.clock
        return When(seconds=when.seconds) if is_today else UNCLEAR
    if when.week is not None and not when.weekdays:
        return UNCLEAR
    if when.weekdays and when.cycle in ("month", "year"):  # "the first Monday of each month"
        return When(problem="when_repeat")
    return replace(when, weekdays=None) if when.day else when


def _lengths(text: str, language: Language, rule: re.Pattern[str]) -> Iterator[Part]:
    """`rule` finds the words that make a length a time, around a "#" that stands for it."""
    for start, end, seconds in durations(language).find(text):
        for match in rule.finditer(text[:start] + "#" * (end - start) + text[end:]):
            yield Part(*match.span(), When(seconds=seconds))


def _read(match: re.Match[str], language: Language) -> When:
    """The names of a rule's groups say what they mean."""
    found = patterns(language, _PART)
    said = {name.rstrip("_"): text for name, text in match.groupdict().items() if text}

    def number(name: str) -> int | None:
        return _number(said[name], language) if name in said else None

    def meaning(name: str) -> str | None:
        return found.earliest(f"{name}s", said[name]) if name in said else None

    month = meaning("month") or number("month")
    offset = meaning("offset") or (number("days") or 0) + 7 * (number("weeks") or 0) or None
    weekdays = _weekdays(said["weekdays"], found) if "weekdays" in said else None
    repeats = "every" in said or (weekdays and found["repeating"].search(said["weekdays"]))
    when = When(
        clock=_clock(said, language) if "hour" in said else None,
        period=meaning("period"),
        offset=None if offset is None else int(offset),
        is_counted=True if said.keys() & {"days", "weeks"} else None,
        weekdays=weekdays,
        week=int(week) if (week := meaning("week_name")) else None,
        skips_today=True if "next" in said else None,
        day=number("day"),
        month=None if month is None else int(month),
        year=number("year"),
        cycle=meaning("cycle") or (("week" if weekdays else "day") if repeats else None),
    )
    return when if _exists(when) else When(problem="when_impossible")


def _exists(when: When) -> bool:
    try:
        year, month, day = (when.given.get(name) for name in ("year", "month", "day"))
        date(year or 2000, 1 if month is None else month, 1 if day is None else day)
    except ValueError:
        return False
    is_time = not when.clock or (when.clock.hour <= 24 and abs(when.clock.minute) < 60)
    return is_time and (when.offset or 0) <= _MAX_DAYS


def _clock(said: dict[str, str], language: Language) -> Clock:
    hour = _number(said["hour"], language)
    minute = _number(said.get("minute", "0"), language) % 100  # as in "seven hundred"
    minute -= _number(said.get("before", "0"), language)
    if (half := said.get("half")) and hour <= 12:
        return Clock(hour % 12 + (12 if half == "p" else 0), minute, is_exact=True)
    return Clock(hour, minute, is_exact=hour > 12 or hour == 0 or said["hour"].startswith("0"))


def _number(text: str, language: Language) -> int:
    for value, word in patterns(language, _PART).table("numbers").items():
        if match := word.search(text):
            return int(value) + _number(text[: match.start()], language)
    digits = re.search(r"\d+", text)
    return int(digits[0]) if digits else round(durations(language).value(text))


def _weekdays(text: str, found: Patterns) -> tuple[int, ...]:
    """Each key of the table lists its days, and "-" is the word that makes a range."""
    table = found.table("weekdays").items()
    names = sorted((match.start(), key) for key, name in table for match in name.finditer(text))
    listed = "".join(key for _, key in names)
    listed = re.sub(
        r"(\d)-(\d)",
        lambda ends: ("0123456" * 2)[int(ends[1]) :].partition(ends[2])[0] + ends[2],
        listed,
    )
    return tuple(sorted({int(day) for day in listed if day != "-"}))
