"""Reads what a question about the weather asks for, and for when and where."""

import re
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta

from voiced.skills.answers.places import places
from voiced.skills.answers.question_text import question_in
from voiced.skills.numbers import with_digits
from voiced.skills.patterns import patterns
from voiced.skills.sentence import Sentence
from voiced.skills.wording import language_file

# The hours at which each part of a day starts and ends.
PARTS = {
    "": (0, 24),
    "morning": (6, 12),
    "afternoon": (12, 18),
    "evening": (18, 24),
    "night": (18, 30),
}
_DAYS_AHEAD = {"today": 0, "tomorrow": 1, "day_after": 2, "third_day": 3}


@dataclass(frozen=True)
class Period:
    kind: str  # a key of [periods]
    number: int = 0  # of days, or of the weekday
    part: str = ""

    def days(self, now: datetime) -> list[date]:
        weekday, first, count = now.weekday(), 0, 1
        match self.kind:
            case "today" if self.part == "night" and now.hour < 4:
                first = -1  # that night began yesterday
            case "weekday":
                first = (self.number - weekday) % 7
            case "coming_weekday":
                first = (self.number - weekday) % 7 or 7
            case "weekday_next_week":
                first = 7 - weekday + self.number
            case "weekend":
                first, count = max(5 - weekday, 0), min(7 - weekday, 2)
            case "next_weekend":
                first, count = 12 - weekday, 2
            case "week" | "days":
                count = self.number or 7
            case "next_week":
                first, count = 7 - weekday, 7
            case "in_days":
                first = self.number
            case _:
                first = _DAYS_AHEAD.get(self.kind, 0)
        return [now.date() + timedelta(first + day) for day in range(count)]

    def span(self, day: date, now: datetime) -> tuple[datetime, datetime]:
        midnight = datetime.combine(day, time(), now.tzinfo)
        start, end = PARTS[self.part]
        return midnight + timedelta(hours=start), midnight + timedelta(hours=end)


@dataclass(frozen=True)
class Question:
    subject: str = ""  # a key of [subjects]
    period: Period | None = None
    place: str = ""  # empty for the one in the settings
    units: str = ""  # "metric" or "imperial", if it says


class Reader:
    def __init__(self, sentence: Sentence) -> None:
        self._language = sentence.language
        self._patterns = patterns(sentence.language, "weather")
        self._file = language_file(sentence.language, "weather")
        self._text = self._patterns["padding"].sub("", sentence.verbatim)

    def plain(self) -> Question | None:
        """For the usual wordings."""
        if not self._patterns["cue"].search(self._text) or self._is_not_forecast():
            return None
        question, rest = self._slots(self._text, "places")
        is_outdoors = (
            question.period or question.place or self._patterns["outside"].search(self._text)
        )
        is_plain = self._patterns["question"].fullmatch(rest) or (
            is_outdoors and self._patterns["vague_question"].fullmatch(rest)
        )
        return self._completed(question) if is_plain else None

    def loose(self) -> Question | None:
        """For a sentence that is known to be about the weather."""
        question, _ = self._slots(self._text, "places", "loose_places")
        if self._is_not_forecast() or not (question.subject or question.period):
            return None
        return self._completed(question)

    def following(self, last: Question) -> Question | None:
        """For "and tomorrow?", "what about Oslo?" or "will it rain there?"."""
        if whole := self.plain():
            is_there = self._patterns["there"].search(self._text)
            return replace(whole, place=whole.place or last.place) if is_there else whole
        short = self._patterns["short"].fullmatch(self._text)
        if not short:
            return None
        # Without "and" or "what about", any word would pass for a place.
        tables = ("places", "short_places") if short["opening"] else ("places",)
        new, rest = self._slots(short["words"], *tables)
        if new == Question() or self._is_not_forecast():
            return None
        if not self._patterns["short_rest"].fullmatch(rest):
            return None
        is_bare_name = new.place and not self._slots(short["words"], "places")[0].place
        if is_bare_name and not any(places(self._language).find(question_in(Sentence(new.place)))):
            return None  # "what about Shakespeare?"
        period = new.period or last.period
        if new.period and last.period and self._patterns["part_alone"].fullmatch(short["words"]):
            day = Period("today") if last.period.kind == "now" else last.period
            period = replace(day, part=new.period.part)
        return Question(
            new.subject or last.subject, period, new.place or last.place, new.units or last.units
        )

    def _is_not_forecast(self) -> bool:
        return bool(self._patterns["not_forecast"].search(self._text))

    def _completed(self, question: Question) -> Question:
        period = question.period
        is_today = period and period.kind == "today"  # its high and low are known
        if self._patterns["past_tense"].search(self._text) and not is_today:
            period = Period("past")
        elif not period:
            period = Period(self._patterns.meaning("implied_periods", self._text) or "now")
        return replace(question, subject=question.subject or "general", period=period)

    def _slots(self, text: str, *place_tables: str) -> tuple[Question, str]:
        """What the text names, and the rest of it."""
        units, _, text = self._take("units", text)
        kind, found, rest = self._take("periods", text)
        part, _, rest = self._take("parts", rest)
        period = None
        if kind or part:
            number = self._number(found) if found else 0
            period = Period(kind if kind and (kind != "now" or not part) else "today", number, part)
        place = ""
        for table in place_tables:
            if not place and (named := self._patterns.classify(table, rest)):
                place = named[1]["place"].strip(" ,")
                rest = _without(named[1], "slot")
        rest = self._patterns["here"].sub("", rest).strip(" ,，")
        subject = self._patterns.meaning("subjects", rest) or ""
        return Question(subject, period, place, units), rest

    def _take(self, table: str, text: str) -> tuple[str, re.Match[str] | None, str]:
        for meaning, pattern in self._patterns.table(table).items():
            if found := pattern.search(text):
                return meaning, found, _without(found, 0)
        return "", None, text

    def _number(self, found: re.Match[str]) -> int:
        slots = found.groupdict()
        if weekday := slots.get("weekday"):
            return next(
                n for n, names in enumerate(self._file["weekdays"]) if weekday.lower() in names
            )
        digits = with_digits(slots.get("count") or "0", self._language)
        return int(digits) if digits.isdecimal() else 3  # "a few"


def _without(found: re.Match[str], group: int | str) -> str:
    return " ".join((found.string[: found.start(group)] + found.string[found.end(group) :]).split())
