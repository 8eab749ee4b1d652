"""Turns a time as it was said into the time at which an alarm is due."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta
from itertools import islice

from voiced.skills.alerts.model import DAY, MAX_SECONDS, Alarm, Days, Now
from voiced.skills.alerts.reading.when import Clock, When

DAY_MINUTES = 1440
_NOON = 720
_NIGHT_ENDS = 4  # before this hour, people speak as if it were still the day before
_SOON = timedelta(hours=3)
_USUAL_HOURS = {"morning": 9, "noon": 12, "afternoon": 15, "evening": 18, "night": 20}
# Each period spans the twelve hours from this one on. Hours past 24 are after midnight.
_FIRST_HOURS = {"morning": 0, "noon": 10, "afternoon": 12, "evening": 13, "night": 17}


class UnclearTimeError(Exception):
    """`question` names the reply that asks, and `known` is what the answer is added to."""

    def __init__(self, question: str, known: When | None = None) -> None:
        self.question = question
        self.known = known or When()


def new(blank: Alarm, when: When, now: Now, *, wakes: bool) -> list[Alarm]:
    """One alarm, or one for each day of "on Monday and Friday". The first has the blank's id."""
    if when.problem:
        raise UnclearTimeError(when.problem)
    if when.seconds is not None:
        if not 1 <= when.seconds <= MAX_SECONDS:
            raise UnclearTimeError("when_too_far")
        return [blank.model_copy(update={"local": None, "repeat": None}).due_in(when.seconds, now)]
    when = _with_clock(when, blank, now)
    if when.cycle or not when.weekdays:
        return [_scheduled(blank, when, now, wakes)]
    blanks = [blank, *(Alarm(**blank.model_dump(exclude={"id"})) for _ in when.weekdays[1:])]
    days = zip(blanks, when.weekdays, strict=True)
    alarms = [_scheduled(each, replace(when, weekdays=(day,)), now, wakes) for each, day in days]
    return sorted(alarms, key=lambda alarm: alarm.due)


def moved(alarm: Alarm, when: When, now: Now, *, keeps_day: bool) -> list[Alarm]:
    """What `when` leaves out stays as it was."""
    if when == When():
        raise UnclearTimeError("to_when")
    if when.problem or when.seconds is not None:
        return new(alarm, when, now, wakes=False)
    local = alarm.shown_at(now)
    old = 60 * local.hour + local.minute
    if not when.clock:
        hour = local.hour % 12 if when.period else local.hour
        when = replace(when, clock=Clock(hour, local.minute, is_exact=not when.period))
    elif when.is_ambiguous:
        nearest = min(times_of_day(when), key=lambda minutes: abs(minutes - old))
        when = replace(when, clock=Clock(0, nearest, is_exact=True))
    if when.has_day or not (alarm.repeat or keeps_day):
        return new(alarm, when, now, wakes=False)
    return new(alarm, _on_its_days(alarm, when, now), now, wakes=False)


def shifted(alarm: Alarm, seconds: float, now: Now) -> Alarm:
    if abs(seconds) > MAX_SECONDS:
        raise UnclearTimeError("when_too_far")
    if not alarm.local or alarm.is_snoozed:
        if (left := alarm.left(now.time) + seconds) < 1:
            raise UnclearTimeError("when_passed")
        return alarm.due_in(left, now)
    clock = Clock(alarm.local.hour, alarm.local.minute + round(seconds / 60), is_exact=True)
    return _scheduled(alarm, _on_its_days(alarm, When(clock=clock), now), now, wakes=False)


def times_of_day(when: When) -> list[int]:
    """In minutes from the start of the day that was named; two if the hour is ambiguous."""
    assert when.clock
    hour, minute, is_exact = when.clock
    if is_exact:
        hours = [hour + 24 if when.period == "night" and hour < 5 else hour]
    elif when.period:
        first = _FIRST_HOURS[when.period]
        hours = [first + (hour - first) % 12]
    else:
        hours = [hour % 12, hour % 12 + 12]
    return [60 * each + minute for each in hours]


def day_meant(offset: int, alarm: Alarm, now: Now) -> date:
    """Whoever goes to bed at one says "tomorrow" for the alarm that is due this morning."""
    local = alarm.shown_at(now)
    is_this_morning = local.date() == now.local.date() and local.hour < 12
    if offset == 1 and is_this_morning and alarm.kind == "alarm" and now.local.hour < _NIGHT_ENDS:
        return now.local.date()
    return now.local.date() + offset * DAY


def _on_its_days(alarm: Alarm, when: When, now: Now) -> When:
    if days := alarm.repeat:
        cycle = (
            "year" if days.month else "month" if days.day else "week" if days.weekdays else "day"
        )
        return replace(when, cycle=cycle, weekdays=days.weekdays, day=days.day, month=days.month)
    local = alarm.shown_at(now)
    return replace(when, day=local.day, month=local.month, year=local.year)


def _with_clock(when: When, blank: Alarm, now: Now) -> When:
    if when.clock:
        return when
    if when.period and blank.kind == "reminder":
        return replace(when, clock=Clock(_USUAL_HOURS[when.period], 0, is_exact=True))
    if when.is_counted and blank.kind == "reminder":  # "in three days"
        return replace(when, clock=Clock(now.local.hour, now.local.minute, is_exact=True))
    is_partial = when.has_day or when.period or blank.kind == "alarm"
    raise UnclearTimeError("what_time" if is_partial else "ask_when", when)


def _scheduled(blank: Alarm, when: When, now: Now, wakes: bool) -> Alarm:
    days = _days(when, now)
    options = {
        minutes: local
        for minutes in times_of_day(when)
        for local in islice(_coming(days, minutes, when, blank, now), 1)
    }
    if not options:
        raise UnclearTimeError("when_passed")
    minutes = _likeliest(options, when, blank, now, wakes)
    local = options[minutes]
    repeat = None
    if when.cycle:
        weekdays = sorted((day + minutes // DAY_MINUTES) % 7 for day in days.weekdays)
        repeat = days.model_copy(update={"weekdays": tuple(weekdays) if len(weekdays) < 7 else ()})
    changes = {"local": local, "due": now.next_moment(local), "repeat": repeat, "boot": None}
    return blank.model_copy(update=changes)


def _days(when: When, now: Now) -> Days:
    """What "every week" or "every month" leaves open is taken from the day that it starts on."""
    start = now.local.date() + (when.offset or 0) * DAY
    if when.day or when.cycle in ("month", "year"):
        month = when.month or (start.month if when.cycle == "year" else None)
        return Days(day=when.day or start.day, month=None if when.cycle == "month" else month)
    return Days(weekdays=when.weekdays or ((start.weekday(),) if when.cycle == "week" else ()))


def _coming(days: Days, minutes: int, when: When, blank: Alarm, now: Now) -> Iterator[datetime]:
    """The times that fit, the soonest first."""
    today = now.local.date()
    is_night = now.local.hour < _NIGHT_ENDS
    if when.cycle and days.day:  # the day after "the 31st" is no one day of the month
        minutes %= DAY_MINUTES
    first, last = today - DAY, today + 3000 * DAY  # far enough for February 29
    if when.offset is not None:
        first = today + when.offset * DAY
        last = last if when.cycle else first
        is_wake_up = blank.kind == "alarm" and when.offset == 1 and minutes < _NOON
        if is_night and (is_wake_up or (when.offset == 0 and minutes >= DAY_MINUTES)):
            first -= DAY
    elif when.week is not None:
        first = today + (7 * when.week - today.weekday()) * DAY
    elif when.skips_today:
        first = today + DAY
    elif when.year and when.month and when.day:
        first = last = date(when.year, when.month, when.day)
    for local in days.coming(first, minutes, now):
        day = (local - timedelta(minutes=minutes)).date()
        if day > last:
            return
        if when.cycle or when.day in (None, day.day):
            yield local


def _likeliest(
    options: dict[int, datetime], when: When, blank: Alarm, now: Now, wakes: bool
) -> int:
    """Of the morning's hour and the evening's."""
    if len(options) == 1:
        return next(iter(options))
    early, late = options
    soonest = min(options, key=options.__getitem__)
    is_today = not when.has_day or when.offset == 0
    is_soon = is_today and options[soonest] - now.local < _SOON
    hour = early // 60
    if wakes:
        is_nap = is_soon and options[soonest].hour < 18
        return soonest if is_nap or (is_today and hour < 3) else early if hour >= 3 else late
    is_by_day = hour >= (4 if blank.kind == "alarm" else 7)
    if is_today and (is_soon or is_by_day or blank.kind == "alarm"):
        return soonest
    return early if is_by_day else late
