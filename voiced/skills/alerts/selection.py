"""Which alarms a request means: "my 7 o'clock alarm", "the reminder to call Sam"."""

import difflib
from collections.abc import Sequence

from voiced.skills.alerts import schedule
from voiced.skills.alerts.model import Alarm, Days, Now
from voiced.skills.alerts.reading.alarms import Target
from voiced.skills.alerts.reading.when import When
from voiced.words import words

_ALIKE = 0.7  # "calling" finds "call"
_HOURS = {
    "morning": range(12),
    "noon": range(11, 14),
    "afternoon": range(12, 18),
    "evening": range(17, 24),
    "night": [*range(18, 24), *range(5)],
}


def selected(alarms: Sequence[Alarm], target: Target, now: Now) -> list[Alarm]:
    """`alarms` has the soonest first."""
    if target.ids:
        return [alarm for alarm in alarms if alarm.id in target.ids]
    meant = [
        alarm
        for alarm in alarms
        if _is_at(alarm, target.when, now)
        and _is_on(alarm, target.when, now)
        and all(_has_word(alarm.name, keyword) for keyword in target.keywords)
    ]
    return meant[:1] if target.is_next else meant


def _has_word(name: str, keyword: str) -> bool:
    if not keyword.isascii():
        return keyword in name.lower()
    return bool(difflib.get_close_matches(keyword, words(name), 1, _ALIKE))


def _is_at(alarm: Alarm, when: When, now: Now) -> bool:
    local = alarm.shown_at(now)
    if when.clock:
        minutes = (each % schedule.DAY_MINUTES for each in schedule.times_of_day(when))
        return 60 * local.hour + local.minute in minutes
    return not when.period or local.hour in _HOURS[when.period]


def _is_on(alarm: Alarm, when: When, now: Now) -> bool:
    date = alarm.shown_at(now).date()
    if when.offset is not None:
        day = schedule.day_meant(when.offset, alarm, now)
        return day == date or bool(alarm.repeat and day > date and alarm.repeat.includes(day))
    if when.cycle and not alarm.repeat:
        return False
    if when.weekdays and alarm.repeat and not alarm.repeat.day:
        return bool(set(when.weekdays) & set(alarm.repeat.weekdays or range(7)))
    return Days(weekdays=when.weekdays or (), day=when.day, month=when.month).includes(date)
