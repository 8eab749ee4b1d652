"""The alerts that are set, and those that were lately missed, stopped or cancelled."""

import asyncio
import secrets
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from voiced import paths
from voiced.skills.alerts.model import Alarm, Alert, Boot, Now, Timer
from voiced.skills.local_time import local_zone
from voiced.statefile import RetryingStateFile, Writing

SNOOZE_S = 600
MAX_MISSED = 20
MISSED_FOR_S = 7 * 86_400  # for how long a missed alert is listed
_CANCELLATIONS_KEPT = 20


class _StoredTimers(BaseModel):
    version: Literal[1]
    timers: tuple[Timer, ...]


class _StoredAlarms(BaseModel):
    version: Literal[1]
    alarms: tuple[Alarm, ...]
    missed: tuple[Alert, ...] = ()


@cache
def _boot_id() -> str:
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except OSError:
        return secrets.token_hex()  # so a restart counts as a new boot


def current_boot() -> Boot:
    return Boot(id=_boot_id(), at=time.time() - time.clock_gettime(time.CLOCK_BOOTTIME))


def now_by(clock: Callable[[], float] = time.time, boot: Callable[[], Boot] = current_boot) -> Now:
    return Now(clock(), boot(), local_zone())


class Alerts:
    """An alert stays set while it rings: after a crash, twice is better than never.

    A change holds even if it cannot be stored. The methods that make one return its writes, which
    need not be awaited, and give their failures.
    """

    def __init__(
        self,
        *,
        stored: bool,
        clock: Callable[[], float] = time.time,
        boot: Callable[[], Boot] = current_boot,
    ) -> None:
        self.clock = clock
        self.changed = asyncio.Event()
        self._boot = boot
        self._is_stored = stored
        self._timers_file = RetryingStateFile(paths.state_dir, "timers.json", _StoredTimers)
        self._alarms_file = RetryingStateFile(paths.state_dir, "alarms.json", _StoredAlarms)
        self._all: dict[str, Alert] = {}
        self._missed: tuple[Alert, ...] = ()
        self._sounded: set[str] = set()
        self._stopped: dict[str, tuple[Alert, float]] = {}  # each as it rang, and when it stopped
        self._cancelled: deque[Sequence[Alert]] = deque(maxlen=_CANCELLATIONS_KEPT)

    def load(self) -> None:
        if not self._is_stored:
            return
        timers = self._timers_file.load()
        alarms = self._alarms_file.load()
        found: list[Alert] = [
            *(timers.timers if timers else ()),
            *(alarms.alarms if alarms else ()),
        ]
        self._all = {alert.id: alert for alert in found}
        self._missed = alarms.missed if alarms else ()

    async def aclose(self) -> None:
        await self._timers_file.aclose()
        await self._alarms_file.aclose()

    def now(self) -> Now:
        return now_by(self.clock, self._boot)

    @property
    def all(self) -> tuple[Alert, ...]:
        """The oldest first."""
        if not self._all:
            return ()
        now = self.now()
        return tuple(alert.adjusted(now) for alert in self._all.values())

    @property
    def timers(self) -> tuple[Timer, ...]:
        return tuple(alert for alert in self.all if isinstance(alert, Timer))

    @property
    def alarms(self) -> tuple[Alarm, ...]:
        """With the reminders, the soonest first."""
        alarms = (alert for alert in self.all if isinstance(alert, Alarm))
        return tuple(sorted(alarms, key=lambda alarm: alarm.due))

    @property
    def due(self) -> tuple[Alert, ...]:
        return tuple(alert for alert in self.all if alert.is_due(self.clock()))

    @property
    def ringing(self) -> tuple[Alert, ...]:
        """Those that are due and have been heard."""
        return tuple(alert for alert in self.due if alert.id in self._sounded)

    @property
    def missed(self) -> tuple[Alert, ...]:
        return tuple(alert for alert in self._missed if self.clock() - alert.due < MISSED_FOR_S)

    @property
    def cancelled(self) -> list[Sequence[Alert]]:
        """What each cancellation removed, the latest last. A restart forgets it."""
        return list(self._cancelled)

    def stopped_within(self, seconds: float) -> tuple[Alert, ...]:
        return tuple(each for each, at in self._stopped.values() if self.clock() - at < seconds)

    def has_rung(self, alert: Alert) -> bool:
        """Whether the time that it had then has come, whatever has become of it since."""
        return alert.adjusted(self.now()).is_due(self.clock())

    def note_sounded(self, alert: Alert) -> None:
        self._sounded.add(alert.id)

    def change(self, before: Iterable[Alert], after: Iterable[Alert]) -> list[Writing]:
        """Replace some alerts with others. The reverse change undoes it."""
        removed = {alert.id: alert for alert in before}
        added = {alert.id: alert for alert in after}
        kept = {key: each for key, each in self._all.items() if key in added or key not in removed}
        self._all = kept | added
        for key in removed | added:
            self._sounded.discard(key)
            self._stopped.pop(key, None)
        for index, cancelled in enumerate(list(self._cancelled)):
            self._cancelled[index] = [alert for alert in cancelled if alert.id not in added]
        self.changed.set()
        return self._save(*removed.values(), *added.values())

    def cancel(self, alerts: Sequence[Alert]) -> list[Writing]:
        self._cancelled.append(alerts)
        return self.change(alerts, ())

    def stop(self, alerts: Sequence[Alert]) -> list[Writing]:
        """End their ringing. One that repeats is then due at its next time."""
        now = self.now()
        writes = self.change(alerts, filter(None, (alert.following(now) for alert in alerts)))
        self._stopped = {alert.id: (alert, now.time) for alert in alerts}
        return writes

    def snooze(self, alerts: Sequence[Alert], seconds: float = SNOOZE_S) -> list[Writing]:
        return self.change(alerts, [alert.due_in(seconds, self.now()) for alert in alerts])

    def miss(self, alert: Alert) -> None:
        self._missed = (*self.missed, alert)[-MAX_MISSED:]
        self._save_alarms()  # first, so that a crash cannot leave it in neither file
        self.change([alert], filter(None, [alert.following(self.now())]))

    def refresh(self) -> None:
        """Store what a change of the clock or the zone has moved, and forget old missed alerts."""
        if moved := [alert for alert in self.all if alert is not self._all[alert.id]]:
            self._all |= {alert.id: alert for alert in moved}
            self._save(*moved)
        if len(missed := self.missed) < len(self._missed):
            self._missed = missed
            self._save_alarms()

    def _save(self, *changed: Alert) -> list[Writing]:
        kinds = {type(alert) for alert in changed}
        timers = self._save_timers() if Timer in kinds else []
        return timers + (self._save_alarms() if Alarm in kinds else [])

    def _save_timers(self) -> list[Writing]:
        content = _StoredTimers(version=1, timers=self.timers) if self.timers else None
        return [self._timers_file.save(content)] if self._is_stored else []

    def _save_alarms(self) -> list[Writing]:
        content = _StoredAlarms(version=1, alarms=self.alarms, missed=self._missed)
        is_empty = not (content.alarms or content.missed)
        return [self._alarms_file.save(None if is_empty else content)] if self._is_stored else []
