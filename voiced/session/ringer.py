"""Rings each alert that is due, again and again, until it is stopped or counts as missed."""

import asyncio
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn

from voiced.errors import VoicedError
from voiced.events import Bus, RingingEnded, RingingStarted, StateChanged, TurnEnded
from voiced.request import Request
from voiced.responses.base import Response, TurnOutput
from voiced.responses.simple import Announcement
from voiced.session.handle import TurnHandle
from voiced.skills.alerts.descriptions import Descriptions
from voiced.skills.alerts.model import Alert
from voiced.skills.alerts.store import Alerts

GAP_S = 4  # between rings; within listen.follow_up_s, so that "stop" needs no wake word
RING_FOR_S = 300  # from the first ring that was heard
STALE_S = 3600  # an alert that is later than this is announced only once
RETRY_S = 30  # while there is no speaker
# The event loop's clock stands still in a suspend, so a long sleep would overshoot.
GLANCE_S = 1.0
_LEAST_SLEEP_S = 0.01


@dataclass
class _Ringing:
    """Its times are on the event loop's clock."""

    alert: Alert
    next_at: float = -math.inf
    first_heard_at: float | None = None
    missed: bool = False


class _Ring(Announcement):
    """Says nothing if its alert was stopped just as its turn came."""

    def __init__(self, request: Request, is_due: Callable[[], bool]) -> None:
        super().__init__(request)
        self._is_due = is_due

    async def run(self, turn: TurnOutput) -> None:
        if self._is_due():
            await super().run(turn)


class Ringer:
    """Each ring is a turn. However that turn ends, the alert rings on while it is due."""

    def __init__(
        self, alerts: Alerts, submit: Callable[[Request, Response], TurnHandle], bus: Bus
    ) -> None:
        self._alerts = alerts
        self._submit = submit
        self._bus = bus
        self._now = asyncio.get_running_loop().time
        self._ringing: dict[str, _Ringing] = {}
        self._current: tuple[_Ringing, asyncio.Task[None]] | None = None

    async def run(self) -> NoReturn:
        try:
            while True:
                self._alerts.changed.clear()
                self._alerts.refresh()
                self._follow_alerts()
                self._advance()
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._sleep_s()):
                        await self._alerts.changed.wait()
        finally:
            if self._current:
                self._current[1].cancel()

    def _follow_alerts(self) -> None:
        due = {alert.id: alert for alert in sorted(self._alerts.due, key=lambda each: each.due)}
        for key in [key for key in self._ringing if key not in due]:
            ringing = self._ringing.pop(key)
            label = self._words(ringing.alert).missed(ringing.alert)
            self._bus.publish(RingingEnded(key, label, ringing.missed))
        for key, alert in due.items():
            if key not in self._ringing:
                self._bus.publish(RingingStarted(key, alert.kind, self._words(alert).ring(alert)))
            self._ringing.setdefault(key, _Ringing(alert)).alert = alert

    def _advance(self) -> None:
        if self._current:
            ringing, task = self._current
            if task.done():
                task.result()
            elif ringing is self._ringing.get(ringing.alert.id):
                return
            task.cancel()
            self._current = None
        first = min(self._ringing.values(), key=lambda each: each.next_at, default=None)
        if first and first.next_at <= self._now():
            task = asyncio.create_task(self._ring(first))
            task.add_done_callback(lambda _: self._alerts.changed.set())
            self._current = (first, task)

    def _sleep_s(self) -> float | None:
        now = self._alerts.clock()
        waits = [each.due - now for each in self._alerts.all if each.is_due(math.inf)]
        if not waits:
            return STALE_S if self._alerts.missed else None
        waits += [each.next_at - self._now() for each in self._ringing.values()]
        return max(min([GLANCE_S, *(wait for wait in waits if wait > 0)]), _LEAST_SLEEP_S)

    async def _ring(self, ringing: _Ringing) -> None:
        alert = ringing.alert
        request = Request("timer", self._words(alert).ring(alert), alert.language)
        turn = self._submit(request, _Ring(request, lambda: self._is_due(alert)))
        gap_s = GAP_S
        try:
            async for event in turn.events():
                is_whole = isinstance(event, TurnEnded) and not event.interrupted
                if is_whole or event == StateChanged("speaking"):
                    self._note_heard(ringing)
                if isinstance(event, TurnEnded):
                    self._give_up_if_unanswered(ringing, was_whole=is_whole)
        except VoicedError:  # the scheduler has reported it
            gap_s = RETRY_S
        finally:
            turn.cancel()  # the alert may have been cancelled while its turn was queued
        ringing.next_at = self._now() + gap_s
        for other in self._ringing.values():  # several must leave a gap to speak into, too
            if other.first_heard_at is not None:
                other.next_at = max(other.next_at, self._now() + GAP_S / 2)

    def _note_heard(self, ringing: _Ringing) -> None:
        if self._is_due(ringing.alert):
            self._alerts.note_sounded(ringing.alert)
        if ringing.first_heard_at is None:
            ringing.first_heard_at = self._now()

    def _give_up_if_unanswered(self, ringing: _Ringing, *, was_whole: bool) -> None:
        alert = ringing.alert
        if ringing.first_heard_at is None or not self._is_due(alert):
            return
        is_stale = was_whole and self._alerts.clock() - alert.due > STALE_S
        if is_stale or self._now() - ringing.first_heard_at >= RING_FOR_S:
            ringing.missed = True
            self._alerts.miss(alert)

    def _is_due(self, alert: Alert) -> bool:
        return any(each.id == alert.id for each in self._alerts.due)

    def _words(self, alert: Alert) -> Descriptions:
        return Descriptions(alert.language, self._alerts.now())
