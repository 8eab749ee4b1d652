"""Finds the date that words such as "next Friday", "the 22nd" or "Easter" stand for."""

import calendar
from contextlib import suppress
from dataclasses import dataclass
from datetime import MAXYEAR, date, timedelta
from typing import NamedTuple

FIRST_YEAR = 1583  # the first whole year of the Gregorian calendar
_SEARCHED = 9  # years or months; 29 February can be 8 years away


class NoDateError(Exception):
    """The argument names the reply."""


class Span(NamedTuple):
    """Months and days are those of the calendar, and seconds are elapsed time."""

    months: int = 0
    days: int = 0
    seconds: int = 0


@dataclass(frozen=True)
class Day:
    """As much of a date as was said."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    weekday: int | None = None  # Monday is 0
    years_ahead: int | None = None  # "next year" is 1
    months_ahead: int | None = None
    weeks_ahead: int | None = None
    days_ahead: int | None = None
    direction: int = 0  # "next" is 1 and "last" is -1; neither can be today
    holiday: str = ""  # its name
    rule: str = ""  # see `_by_rule`

    @property
    def is_relative(self) -> bool:
        """Whether it is counted from today."""
        ahead = (self.years_ahead, self.months_ahead, self.weeks_ahead, self.days_ahead)
        return bool(self.direction) or any(each is not None for each in ahead)

    def resolve(self, today: date, *, is_past: bool = False) -> date:
        """The nearest date that fits, to come or, if `is_past`, gone by."""
        if self.days_ahead is not None:
            return today + timedelta(self.days_ahead)
        step = self.direction or (-1 if is_past else 1)
        start = today + timedelta(self.direction)
        if self.weekday is not None:
            if self.weeks_ahead is not None:
                return today + timedelta(7 * self.weeks_ahead + self.weekday - today.weekday())
            return start + timedelta(step * (step * (self.weekday - start.weekday()) % 7))
        by_month = self.month is None and self.rule in ("", "last")
        is_fixed = (self.year, self.years_ahead, self.months_ahead) != (None, None, None)
        for count in range(1 if is_fixed else _SEARCHED):
            month = add_months(self.first_day(today), count * step * (1 if by_month else 12))
            with suppress(ValueError):
                found = (
                    _by_rule(self.rule, month) if self.rule else month.replace(day=self.day or 0)
                )
                if is_fixed or (found - start).days * step >= 0:
                    return found
        raise NoDateError("no_such_date")

    def first_day(self, today: date) -> date:
        """Of the month that was said, or else of this month in the year that was said."""
        year = today.year + (self.years_ahead or 0) if self.year is None else self.year
        if not FIRST_YEAR <= year <= MAXYEAR:
            raise NoDateError("out_of_range")
        if self.month is not None and not 1 <= self.month <= 12:
            raise NoDateError("no_such_date")
        return add_months(date(year, self.month or today.month, 1), self.months_ahead or 0)


def add_months(day: date, months: int) -> date:
    """A month after 31 January is the last of February."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    if not FIRST_YEAR <= year <= MAXYEAR:
        raise NoDateError("out_of_range")
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def _by_rule(rule: str, within: date) -> date:
    """A rule is a date ("12 25"), a month's nth weekday ("11 3 3", from 0; -1 is the last),
    days from Easter ("easter -2"), or the "last" day of the month.
    """
    year = within.year
    match rule.split():
        case ["last"]:
            return within.replace(day=calendar.monthrange(year, within.month)[1])
        case ["easter", days]:
            return _easter(year) + timedelta(int(days))
        case [month, day]:
            return date(year, int(month), int(day))
        case [month, weekday, index]:
            weeks = calendar.Calendar().monthdayscalendar(year, int(month))
            days_of_month = [week[int(weekday)] for week in weeks if week[int(weekday)]]
            return date(year, int(month), days_of_month[int(index)])
    raise NoDateError(rule)  # "lunar"


def _easter(year: int) -> date:
    """Western Easter, by Gauss's rule as Lichtenberg wrote it."""
    century, cycle = year // 100, year % 19
    solar = (3 * century + 3) // 4
    moon = (19 * cycle + 15 + solar - (8 * century + 13) // 25) % 30
    full_moon = date(year, 3, 21) + timedelta(moon - (moon + cycle // 11) // 29)
    return full_moon + timedelta(7 - full_moon.isoweekday() % 7)
