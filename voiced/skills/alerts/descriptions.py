"""Alerts in words: in replies, as they ring, and in `status`."""

from calendar import monthrange
from collections.abc import Iterable
from datetime import date, datetime

from voiced.skills.alerts.model import DAY, Alarm, Alert, Days, Now, Timer
from voiced.skills.alerts.store import Alerts
from voiced.skills.local_time import spoken_date, spoken_time
from voiced.skills.wording import Language, Wording

MAX_LISTED = 10
_LATE_S = {"timer": 5, "alarm": 600, "reminder": 600}  # from then on, a ring says how late it is
_LEAP_YEAR = 2000  # in which every day exists
_NAMED_DAYS = {-1: "yesterday", 0: "today", 1: "tomorrow"}
_NAMED_REPEATS = {(): "daily", (0, 1, 2, 3, 4): "on_weekdays", (5, 6): "at_weekends"}


class Descriptions(Wording):
    def __init__(self, language: Language, now: Now) -> None:
        super().__init__(language, "alerts")
        self._language = language
        self._now = now

    def label(self, alert: Alert) -> str:
        """What follows "the": "tea timer", "alarm for 7 AM on weekdays"."""
        if isinstance(alert, Timer):
            return self.timer(alert.name, alert.seconds)
        return self.say("label", kind=self.say(alert.kind), entry=self.entry(alert))

    def entry(self, alarm: Alarm) -> str:
        """For a list of one kind: "5 PM today: call Sam"."""
        local = alarm.shown_at(self._now)
        days = self._repeat(alarm.repeat) if alarm.repeat else self.day(local.date())
        when = self.say("when", time=self.time(local), day=days)
        if alarm.is_snoozed:
            when = self.say("snoozed_until", when=when, time=self.time_at(alarm.due))
        return self.with_name(when, alarm)

    def with_name(self, text: str, alarm: Alarm) -> str:
        return self.say("with_name", text=text, name=alarm.name) if alarm.name else text

    def time(self, local: datetime) -> str:
        return spoken_time(local, self._language)

    def time_at(self, moment: float) -> str:
        return self.time(self._now.local_at(moment))

    def day(self, day: date) -> str:
        today = self._now.local.date()
        if name := _NAMED_DAYS.get((day - today).days):
            return self.say(name)
        spoken = spoken_date(day, self._language, weekday=False, year=abs(day - today) >= 300 * DAY)
        return self.say("on_date", date=spoken, weekday=self._weekday(day.weekday()))

    def rough_length(self, seconds: float) -> str:
        return self.length(seconds if seconds < 60 else round(seconds / 60) * 60)

    def listed(self, items: Iterable[str]) -> str:
        texts = list(items)
        if len(texts) > MAX_LISTED:
            texts[MAX_LISTED:] = [self.say("more", count=len(texts) - MAX_LISTED)]
        return self.say("semicolon").join(texts)

    def time_left(self, timer: Timer) -> str:
        state = "paused" if timer.paused else "running"
        return self.say(
            "timer_rings" if timer.is_due(self._now.time) else state,
            label=self.label(timer),
            left=self.length(timer.left(self._now.time)),
        )

    def ring(self, alert: Alert) -> str:
        late_s = self._now.time - alert.due
        is_late = late_s > _LATE_S[alert.kind]
        text = self.say(
            f"{alert.kind}_rings_late" if is_late else f"{alert.kind}_rings",
            label=self.label(alert),
            time=self.time(self._now.local),
            late=self.rough_length(late_s),
        )
        return (
            text if isinstance(alert, Timer) else self.say("end", text=self.with_name(text, alert))
        )

    def missed(self, alert: Alert) -> str:
        """Like `label`, with the time at which it was due."""
        if isinstance(alert, Alarm):
            return self.label(alert.model_copy(update={"local": None, "repeat": None}))
        local = self._now.local_at(alert.due)
        when = self.say("when", time=self.time(local), day=self.day(local.date()))
        return self.say("missed_timer", label=self.label(alert), when=when)

    def _repeat(self, days: Days) -> str:
        if days.day and days.month:
            _, last = monthrange(_LEAP_YEAR, days.month)
            day = date(_LEAP_YEAR, days.month, min(days.day, last))
            spoken = spoken_date(day, self._language, weekday=False, year=False)
            return self.say("yearly", date=spoken)
        if days.day:
            return self.say("monthly", day=days.day)
        if name := _NAMED_REPEATS.get(days.weekdays):
            return self.say(name)
        names = [self._weekday(day) for day in days.weekdays]
        return self.say("weekly", weekdays=self.series(names))

    def _weekday(self, number: int) -> str:
        return self._words["weekdays"][number]


def status_of(alerts: Alerts) -> dict[str, list[dict[str, object]]]:
    """What is set and what was missed, fit for JSON."""
    now = alerts.now()
    words = Descriptions("en", now)

    def entry(alert: Alert, text: str) -> dict[str, object]:
        return {"kind": alert.kind, "name": alert.name, "due": round(alert.due), "text": text}

    def state(alert: Alert) -> str:
        if alert.is_due(now.time):
            return ", ringing"
        if isinstance(alert, Timer):
            return f", {words.length(alert.left(now.time))} left{', paused' * alert.paused}"
        return ""

    soonest_first = sorted(alerts.all, key=lambda alert: alert.left(now.time))
    return {
        "alerts": [entry(alert, words.label(alert) + state(alert)) for alert in soonest_first],
        "missed": [entry(alert, words.missed(alert)) for alert in alerts.missed],
    }
