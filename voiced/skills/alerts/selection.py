"""Which alarms a request means: "my 7 o'clock alarm", "the reminder to call Sam"."""

import difflib
from collections.abc import Sequence
from datetime import date
from itertools import count

from voiced.skills.alerts import schedule
from voiced.skills.alerts.model import DAY, Alarm, Days, Now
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


def one_day(alarm: Alarm, when: When, now: Now) -> date | None:
    """The day that `when` picks out of a repeating alarm's; None if it means them all."""
    if not alarm.repeat or when.cycle:
        return None
    if when.offset is not None:
        return schedule.day_meant(when.offset, alarm, now)
    if not (other_weekdays(alarm, when) or (when.day and not alarm.repeat.day)):
        return None
    start = alarm.shown_at(now).date()
    return next(filter(_days(when).includes, (start + n * DAY for n in count())))


def other_weekdays(alarm: Alarm, when: When) -> tuple[int, ...]:
    """Those on which it repeats, besides the ones that `when` names."""
    if not (when.weekdays and alarm.repeat) or alarm.repeat.day:
        return ()
    return tuple(day for day in alarm.repeat.weekdays or range(7) if day not in when.weekdays)


def _days(when: When) -> Days:
    return Days(weekdays=when.weekdays or (), day=when.day, month=when.month)


def _has_word(name: str, keyword: str) -> bool:
    if not keyword.isascii():
        return keyword in name.lower()
    same_start = [word for word in words(name) if word[:3] == keyword[:3]]  # "bills" is no "pills"
    return bool(difflib.get_close_matches(keyword, same_start, 1, _ALIKE))


def _is_at(alarm: Alarm, when: When, now: Now) -> bool:
    local = alarm.shown_at(now)
    if when.clock:
        minutes = (each % schedule.DAY_MINUTES for each in schedule.times_of_day(when))
        return 60 * local.hour + local.minute in minutes
    return not when.period or local.hour in _HOURS[when.period]


def _is_on(alarm: Alarm, when: When, now: Now) -> bool:
    due = alarm.shown_at(now).date()
    if when.offset is not None:
        day = schedule.day_meant(when.offset, alarm, now)
        return day == due or bool(alarm.repeat and day > due and alarm.repeat.includes(day))
    if when.cycle and not alarm.repeat:
        return False
    if when.weekdays and alarm.repeat and not alarm.repeat.day:
        return bool(set(when.weekdays) & set(alarm.repeat.weekdays or range(7)))
    return _days(when).includes(due)
