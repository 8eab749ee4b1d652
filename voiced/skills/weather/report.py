"""Puts a forecast into a few words that answer a question."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from statistics import mean, median_low
from typing import Literal

from voiced.skills.local_time import spoken_date, spoken_time
from voiced.skills.weather.forecast import Forecast, Hour
from voiced.skills.weather.open_meteo import WeatherError
from voiced.skills.weather.question import Period, Question
from voiced.skills.weather.units import Units
from voiced.skills.wording import Language, Wording, language_file

LIKELY = 50  # percent
POSSIBLE = 20

_FIRST_NOT_SKY = 45  # of the WMO's codes: fog, and then ever worse things that fall
_MOST_DAYS_NAMED = 2

Fall = Literal["rain", "snow"]


class Report:
    def __init__(
        self, forecast: Forecast, now: float, place: str, units: Units, language: Language
    ) -> None:
        self._forecast = forecast
        self._now = datetime.fromtimestamp(now, forecast.zone)
        self._place = place
        self._units = units
        self._language = language
        self._wording = Wording(language, "weather")
        self._say = self._wording.say

    def answer(self, question: Question) -> str:
        """Raises WeatherError if the forecast does not cover it."""
        subject, period = question.subject, question.period or Period("now")
        days = period.days(self._now)
        if subject in ("sunrise", "sunset", "daylight"):
            parts = [self._sun(subject, period, day) for day in days[:_MOST_DAYS_NAMED]]
        elif period.kind == "now":
            parts = self._current(subject)
        elif len(days) > _MOST_DAYS_NAMED:
            parts = [self._summary(subject, period, days)]
        else:
            parts = [self._day(subject, period, day) for day in days]
        first, *others = (part[:1].upper() + part[1:] for part in parts)
        opening = (
            self._say("in_place", place=self._place, report=parts[0]) if self._place else first
        )
        return self._wording.together(opening, *others)

    def _current(self, subject: str) -> list[str]:
        now, today = self._forecast.current, Period("today")
        if subject in ("wind", "humidity", "uv"):
            return [self._say("at", when=self._say("now"), what=self._measure(subject, [now]))]
        degrees = self._units.temperature(now.temperature)
        parts = [self._say("current", temperature=degrees, sky=self._sky([now]))]
        return [*parts, self._day(subject, today, self._now.date())]

    def _day(self, subject: str, period: Period, day: date) -> str:
        hours = self._hours(period, day)
        # A day's high and low are those of the whole day, even in the evening.
        whole = hours if period.part else self._hours(period, day, with_past=True)
        return self._say(
            "at", when=self._when(period, day), what=self._about(subject, hours, whole)
        )

    def _about(self, subject: str, hours: Sequence[Hour], whole: Sequence[Hour]) -> str:
        if subject in ("wind", "humidity", "uv"):
            return self._measure(subject, hours)
        if subject in ("rain", "snow"):
            asked: Fall = "rain" if subject == "rain" else "snow"
            other: Fall = "snow" if subject == "rain" else "rain"
            falls = [self._fall(asked, hours) or self._say(f"no_{asked}"), self._fall(other, hours)]
            return self._clauses(falls)
        if subject == "temperature":
            return self._range(whole)
        falls = [self._fall("rain", hours), self._fall("snow", hours)]
        return self._clauses([self._sky(hours), self._range(whole), *falls])

    def _summary(self, subject: str, period: Period, days: Sequence[date]) -> str:
        by_day = {day: self._hours(period, day) for day in days}
        hours = [hour for each in by_day.values() for hour in each]
        what = []
        if subject in ("wind", "humidity", "uv"):
            what.append(self._measure(subject, hours))
        elif subject not in ("rain", "snow"):
            what.append(self._range(hours))
        falls: tuple[Fall, ...] = ("rain", "snow") if subject in ("general", "rain", "snow") else ()
        for fall in falls:
            wet = [day for day, each in by_day.items() if self._fall(fall, each)]
            names = [self._day_name(day, dated=len(days) > 7) for day in wet]
            series = self._wording.series(names)
            if wet:
                when = self._say("every_day") if len(wet) == len(days) else series
                what.append(self._say(f"{fall}_days", days=when))
            elif fall == subject.replace("general", "rain"):
                what.append(self._say(f"no_{fall}"))
        when = self._say("next_week" if period.kind == "next_week" else "days", count=len(days))
        when = self._say("parts", when=when, part=self._say(period.part)) if period.part else when
        return self._say("at", when=when, what=self._clauses(what))

    def _sun(self, subject: str, period: Period, day: date) -> str:
        daylight = self._forecast.daylight
        if period.kind == "now" and subject != "daylight" and day in daylight:
            day += timedelta(daylight[day][subject == "sunset"] < self._now)  # the next one
        if day not in daylight:
            raise WeatherError("not_covered")
        sunrise, sunset = daylight[day]
        # Near the poles, the server gives a day of 0 or 24 hours.
        reply = {0: "polar_night", 86_400: "polar_day"}.get(
            round(sunset.timestamp() - sunrise.timestamp()), subject
        )
        rises, sets = (spoken_time(moment, self._language) for moment in (sunrise, sunset))
        what = self._say(reply, sunrise=rises, sunset=sets)
        return self._say("at", when=self._when(Period("weekday"), day), what=what)

    def _hours(self, period: Period, day: date, *, with_past: bool = False) -> list[Hour]:
        start, end = period.span(day, self._now)
        if end <= self._now:
            raise WeatherError("past")
        since = start if with_past else max(start, self._now - timedelta(minutes=59))
        hours = [hour for hour in self._forecast.hours if since <= hour.start < end]
        if not hours or len(hours) < (end - since) // timedelta(hours=1) - 1:  # clocks change
            raise WeatherError("not_covered")
        return hours

    def _fall(self, fall: Fall, hours: Sequence[Hour]) -> str:
        """Empty if none is expected."""
        amount = sum(_known((getattr(hour, fall) for hour in hours), every=True))
        chances = [hour.chance for hour in hours if hour.chance is not None and _is(fall, hour)]
        chance = round(max(chances, default=0))
        if chance < POSSIBLE and amount < 0.5:
            return ""
        reply = f"{fall}_{'likely' if chance >= LIKELY or not chances else 'possible'}"
        figures = [
            self._say("chance", percent=chance) if chance else "",
            self._units.depth(amount, is_snow=fall == "snow"),
        ]
        return self._say("separator").join(filter(None, [self._say(reply), *figures]))

    def _measure(self, subject: str, hours: Sequence[Hour]) -> str:
        if subject == "humidity":
            return self._say(subject, value=round(mean(_known(hour.humidity for hour in hours))))
        if subject == "uv":
            value: object = round(max(_known(hour.uv_index for hour in hours)))
        else:
            value = self._units.speed(max(_known(hour.wind for hour in hours)))
        return self._say(subject if len(hours) == 1 else f"{subject}_up_to", value=value)

    def _range(self, hours: Sequence[Hour]) -> str:
        values = [hour.temperature for hour in hours]
        low, high = map(self._units.temperature, (min(values), max(values)))
        return self._say("range" if low != high else "steady", low=low, high=high)

    def _sky(self, hours: Sequence[Hour]) -> str:
        codes = [hour.code for hour in hours]
        code = max(codes) if max(codes) >= _FIRST_NOT_SKY else median_low(codes)
        if not (sky := language_file(self._language, "weather")["codes"].get(str(code))):
            raise WeatherError("odd")
        return self._say("at_times", sky=sky) if code > median_low(codes) else str(sky)

    def _when(self, period: Period, day: date) -> str:
        name = self._day_name(day, dated=True)
        if period.part and day <= self._now.date():
            return self._say(f"this_{period.part}")
        if period.part:
            reply = "part" if name == self._say("tomorrow") else "part_of_date"
            return self._say(reply, when=name, part=self._say(period.part))
        return name

    def _day_name(self, day: date, *, dated: bool) -> str:
        ahead = (day - self._now.date()).days
        if ahead in (0, 1):
            return self._say("tomorrow" if ahead else "today")
        if dated:
            return spoken_date(day, self._language, year=False)
        return str(language_file(self._language, "common")["words"]["weekdays"][day.weekday()])

    def _clauses(self, clauses: Iterable[str]) -> str:
        return self._say("clause_separator").join(filter(None, clauses))


def _is(fall: Fall, hour: Hour) -> bool:
    """Whether the hour's chance is one of that: the server gives one figure for both."""
    if hour.rain or hour.snow:
        return bool(getattr(hour, fall))
    return (hour.temperature <= 0) == (fall == "snow")


def _known(values: Iterable[float | None], *, every: bool = False) -> list[float]:
    given = list(values)
    known = [value for value in given if value is not None]
    if not known or (every and len(known) < len(given)):
        raise WeatherError("not_covered")
    return known
