"""Answers about the time of day, here and in other zones."""

from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from voiced.skills.answers.clock_questions import Question
from voiced.skills.answers.clock_slots import Time
from voiced.skills.answers.places import HERE, Place, places
from voiced.skills.base import Outcome
from voiced.skills.local_time import spoken_time
from voiced.skills.wording import Wording, language_file


class Times:
    def __init__(self, question: Question, now: datetime) -> None:
        self._question = question
        self._now = now
        self._wording = Wording(question.language, "clock")
        self._say = self._wording.say

    @property
    def there(self) -> tuple[datetime, str]:
        """The present in the question's place, and the words for that place."""
        place = next(iter(self._question.places), HERE)
        return self._now.astimezone(self._zone(place)), "" if place == HERE else self._where(place)

    def answer(self) -> Outcome | None:
        """None if the question is about a date."""
        question = self._question
        if question.unknown_place:
            return Outcome(self._say("unknown_place", name=question.unknown_place), succeeded=False)
        for place in question.places:
            if self._is_divided(place) and len(place.main) != 1:
                return self._which_city(place)
        match question.intent, question.places, question.time:
            case "time", _, _:
                return Outcome(self._time())
            case "convert", (source, target), Time() as time:
                return Outcome(self._converted(time, source, target))
            case "difference", (first, second), _:
                return Outcome(self._difference(first, second))
            case "zone", (place,), _:
                return Outcome(self._zone_name(place))
            case "until", _, Time() as time:
                return Outcome(self._until(time))
        return None

    def _zone(self, place: Place) -> tzinfo | None:
        return ZoneInfo((place.main or place.zones)[0]) if place.zones else self._now.tzinfo

    def _is_divided(self, place: Place) -> bool:
        return len({self._now.astimezone(ZoneInfo(zone)).utcoffset() for zone in place.zones}) > 1

    def _name(self, place: Place) -> str:
        return self._say("most_of", name=place.name) if self._is_divided(place) else place.name

    def _where(self, place: Place) -> str:
        return self._say("here") if place == HERE else self._say("in", name=self._name(place))

    def _spoken(self, moment: datetime) -> str:
        """With the day of the week, if that is not today's here."""
        language = self._question.language
        time = spoken_time(moment, language)
        if moment.date() == self._now.date():
            return time
        weekday = language_file(language, "common")["words"]["weekdays"][moment.weekday()]
        return self._say("on_weekday", time=time, weekday=weekday)

    def _which_city(self, place: Place) -> Outcome:
        parts = [self._say("several_zones", name=place.name)]
        is_answer = self._question.intent == "time" and not self._question.span
        for zone in place.main if is_answer else ():
            where = self._say("in", name=places(self._question.language).cities[zone])
            time = self._spoken(self._now.astimezone(ZoneInfo(zone)))
            parts.append(self._say("time_there", where=where, time=time))
        if len(parts) > 1:
            return Outcome(self._wording.together(*parts))
        return Outcome(self._wording.together(*parts, self._say("which_city")), succeeded=False)

    def _time(self) -> str:
        moment, where = self.there
        if not (span := self._question.span):
            return self._say(
                "time_there" if where else "time", where=where, time=self._spoken(moment)
            )
        later = (moment.astimezone(UTC) + timedelta(seconds=span.seconds)).astimezone(moment.tzinfo)
        return self._say(
            "will_be" if span.seconds >= 0 else "was",
            span=self._wording.length(abs(span.seconds)),
            when=self._spoken(later),
            where=where and self._say("aside", where=where),
        )

    def _converted(self, time: Time, source: Place, target: Place) -> str:
        start = self._now.astimezone(self._zone(source)).replace(hour=time.hour, minute=time.minute)
        start = start.astimezone(UTC).astimezone(start.tzinfo)  # daylight saving may skip the hour
        end = start.astimezone(self._zone(target))
        days = (end.date() - start.date()).days
        language = self._question.language
        return self._say(
            "converted",
            start=spoken_time(start, language),
            source=self._where(source),
            end=spoken_time(end, language),
            day=self._say(f"days_later_{days}") if days else "",
            target=self._where(target),
        )

    def _difference(self, first: Place, second: Place) -> str:
        if first == HERE:
            first, second = second, first
        one, other = (
            self._now.astimezone(self._zone(place)).replace(tzinfo=None)
            for place in (first, second)
        )
        seconds = (one - other).total_seconds()
        return self._say(
            "ahead" if seconds > 0 else "behind" if seconds else "same_time",
            first=self._name(first),
            second=self._say("here") if second == HERE else self._name(second),
            span=self._wording.length(abs(seconds)),
        )

    def _zone_name(self, place: Place) -> str:
        from babel.dates import get_timezone_name

        zone = get_timezone_name(self.there[0], locale=self._question.language)
        return self._say("zone", name=self._name(place), zone=zone)

    def _until(self, time: Time) -> str:
        now = self._now.replace(second=0, microsecond=0)
        hours = (time.hour % 12, time.hour % 12 + 12) if time.is_vague else (time.hour,)
        moments = [
            now.replace(hour=hour, minute=time.minute) + timedelta(days)
            for days in (-1, 0, 1)
            for hour in hours
        ]
        sign = -1 if self._question.is_past else 1
        waits = {sign * (moment.timestamp() - now.timestamp()): moment for moment in moments}
        wait = min(wait for wait in waits if wait > 0)
        when = spoken_time(waits[wait], self._question.language)
        return self._say(
            "until" if sign > 0 else "since", span=self._wording.length(wait), when=when
        )
