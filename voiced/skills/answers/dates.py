"""Answers about dates."""

import calendar
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from voiced.skills.answers.clock_questions import Question
from voiced.skills.answers.days import FIRST_YEAR, Day, NoDateError, Span, add_months
from voiced.skills.answers.figures import grouped
from voiced.skills.local_time import spoken_date
from voiced.skills.wording import Wording, language_file

_TODAY = Day(days_ahead=0)


class Dates:
    def __init__(self, question: Question, there: tuple[datetime, str]) -> None:
        self._question = question
        self._now, where = there
        self._today = self._now.date()
        self._wording = Wording(question.language, "clock")
        self._words = language_file(question.language, "common")["words"]
        self._where = where and self._wording.say("aside", where=where)

    def answer(self) -> str:
        question, today = self._question, self._today
        if any(day.rule == "unknown" for day in question.days):
            raise NoDateError("which_date")
        match question.intent:
            case "date":
                day = next(iter(question.days), _TODAY)
                return self._shifted(day, question.span) if question.span else self._date(day)
            case "until":
                return self._between() if len(question.days) == 2 else self._until()
            case "length" | "leap":
                return self._length(question.period or Day())
        month = self._words["months"][today.month - 1]
        return self._say(question.intent, year=today.year, month=month, week=today.isocalendar()[1])

    def _say(self, reply: str, **values: object) -> str:
        return self._wording.say(reply, where=self._where, **values)

    def _resolve(self, day: Day) -> date:
        return day.resolve(self._today, is_past=self._question.is_past)

    def _spoken(self, found: date, day: Day = _TODAY) -> str:
        text = spoken_date(found, self._question.language)
        return self._say("named", holiday=day.holiday, date=text) if day.holiday else text

    def _date(self, day: Day) -> str:
        found = self._resolve(day)
        tense = "was" if found < self._today else "is"
        if day.days_ahead is not None:
            return self._say(f"days_ahead_{day.days_ahead}", date=self._spoken(found))
        if day.holiday:
            return self._say(f"holiday_{tense}", holiday=day.holiday, date=self._spoken(found))
        text = spoken_date(found, self._question.language, weekday=False)
        weekday = self._words["weekdays"][found.weekday()]
        return self._say(f"weekday_{tense}", date=text, weekday=weekday)

    def _shifted(self, day: Day, span: Span) -> str:
        start = self._resolve(day)
        later = self._now.astimezone(UTC) + timedelta(seconds=span.seconds)
        carried = later.astimezone(self._now.tzinfo).date() - self._today
        found = add_months(start, span.months) + timedelta(span.days) + carried
        if found.year < FIRST_YEAR:
            raise NoDateError("out_of_range")
        length = self._span(abs(span.months), abs(span.days), abs(span.seconds), by_year=True)
        is_ahead = min(span) >= 0
        if day == _TODAY:
            return self._say(
                "will_be" if is_ahead else "was", span=length, when=self._spoken(found)
            )
        return self._say(
            "after" if is_ahead else "before",
            span=length,
            start=self._spoken(start, day),
            date=self._spoken(found),
        )

    def _until(self) -> str:
        (day,) = self._question.days
        found = self._resolve(day)
        if found == self._today:
            return self._say("is_today", when=self._spoken(found, day))
        span = self._count(*sorted((self._today, found)))
        reply = "until" if found > self._today else "since"
        return self._say(reply, span=span, when=self._spoken(found, day))

    def _between(self) -> str:
        first, second = self._question.days
        start = self._resolve(first)
        end = second.resolve(self._today if second.is_relative else start)
        if end < start and not first.is_relative:  # "from Christmas to today"
            start = first.resolve(end, is_past=True)
        return self._say(
            "between",
            span=self._count(*sorted((start, end))),
            start=self._spoken(start, first),
            end=self._spoken(end, second),
        )

    def _length(self, period: Day) -> str:
        first = period.first_day(self._today)
        is_leap = calendar.isleap(first.year)
        if self._question.intent == "leap":
            return self._say("leap" if is_leap else "not_leap", year=first.year)
        if period.month is None and period.months_ahead is None:
            return self._say("days_in_year", year=first.year, count=365 + is_leap)
        month = self._words["months"][first.month - 1]
        count = calendar.monthrange(first.year, first.month)[1]
        return self._say("days_in_month", month=month, year=first.year, count=count)

    def _count(self, start: date, end: date) -> str:
        """From `start` to `end`, in the unit that was asked for."""
        if self._question.unit == "months":
            months = 12 * (end.year - start.year) + end.month - start.month
            months -= add_months(start, months) > end
            return self._span(months, (end - add_months(start, months)).days)
        weeks, days = divmod((end - start).days, 7)
        if self._question.unit == "weeks":
            return self._joined({"weeks": weeks, "days": days})
        return self._span(0, (end - start).days)

    def _span(self, months: int, days: int, seconds: int = 0, *, by_year: bool = False) -> str:
        years, months = divmod(months, 12) if by_year and months % 12 == 0 else (0, months)
        rest = [self._wording.length(seconds)] if seconds else []
        return self._joined({"years": years, "months": months, "days": days}, rest)

    def _joined(self, counts: dict[str, int], rest: list[str] | None = None) -> str:
        language = self._question.language
        parts = [
            self._say(
                f"one_of_{unit}" if count == 1 else unit, count=grouped(Decimal(count), language)
            )
            for unit, count in counts.items()
            if count
        ]
        joint: str = self._words["joints"][1]
        return joint.join(parts + (rest or [])) or self._say("days", count=0)
