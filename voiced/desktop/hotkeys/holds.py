"""Turns the portal's Activated and Deactivated signals into one press and one release a hold."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from voiced.desktop.hotkeys.chord import Chord, KeyListener

GNOME_SLACK = 0.1  # seconds by which a repeat may be late
KDE_SLACK = 0.02  # short, since every release waits for it
KDE_LONGEST_INTERVAL = 0.1  # with slower repeats, a release does not wait


class Holds:
    """For a desktop that reports each press and each release, and nothing else."""

    def __init__(self, listener: KeyListener) -> None:
        self._listener = listener
        self._held: Chord | None = None
        self._timer: asyncio.Task[None] | None = None

    def activated(self, chord: Chord, timestamp_ms: int) -> None:
        self._listener.moved(chord, True)

    def deactivated(self, chord: Chord) -> None:
        self._listener.moved(chord, False)

    def cancel_timer(self) -> None:
        if self._timer:
            self._timer.cancel()


class KdeHolds(Holds):
    """KDE repeats Activated, and sends Deactivated when any key comes up, Shift included.

    If that was not the hotkey, the repeats go on. So a release waits until the next one is due.
    """

    def __init__(self, listener: KeyListener) -> None:
        super().__init__(listener)
        self._last_at = 0.0
        self._interval = 0.0

    def activated(self, chord: Chord, timestamp_ms: int) -> None:
        self.cancel_timer()
        now = time.monotonic()
        gap = now - self._last_at
        self._last_at = now
        if chord != self._held:
            self._held = chord
            self._interval = 0.0
            self._listener.moved(chord, True)
        elif gap < KDE_LONGEST_INTERVAL:
            self._interval = max(gap, 0.9 * self._interval)  # late signals arrive in bursts

    def deactivated(self, chord: Chord) -> None:
        if chord != self._held:
            return
        self.cancel_timer()
        now = time.monotonic()
        if self._interval:
            self._timer = asyncio.create_task(self._release_unless_repeated(chord, now))
        else:
            self._release(chord, now)

    async def _release_unless_repeated(self, chord: Chord, at: float) -> None:
        await asyncio.sleep(self._last_at + self._interval + KDE_SLACK - at)
        self._release(chord, at)

    def _release(self, chord: Chord, at: float) -> None:
        self._held = None
        self._listener.moved(chord, False, at)


@dataclass(frozen=True)
class KeyRepeat:
    delay: float  # seconds until the first repeat
    interval: float


class GnomeHolds(Holds):
    """GNOME repeats Activated, and sends no Deactivated if a modifier comes up before the key.

    The repeats stop then, but also when another key is pressed, so their end is only a hint.
    `key_repeat` gives None if the user has turned repeats off. `flush` returns once the signals
    that the desktop has sent so far have arrived.
    """

    def __init__(
        self,
        listener: KeyListener,
        key_repeat: Callable[[], Awaitable[KeyRepeat | None]],
        flush: Callable[[], Awaitable[None]],
    ) -> None:
        super().__init__(listener)
        self._key_repeat = key_repeat
        self._flush = flush
        self._repeat: KeyRepeat | None = None
        self._repeating = False
        self._last_at = 0.0
        self._last_timestamp_ms = 0

    def activated(self, chord: Chord, timestamp_ms: int) -> None:
        gap = (timestamp_ms - self._last_timestamp_ms) / 1000
        self._repeating = chord == self._held and self._is_repeat(gap)
        if self._held and not self._repeating:
            self._listener.maybe_released(self._held, self._last_at)
        self._last_at = time.monotonic()
        self._last_timestamp_ms = timestamp_ms
        if not self._repeating:
            self.cancel_timer()
            self._held = chord
            self._timer = asyncio.create_task(self._watch_repeats(chord))
            self._listener.moved(chord, True)

    def deactivated(self, chord: Chord) -> None:
        if chord == self._held:
            self.cancel_timer()
            self._held = None
        self._listener.moved(chord, False)

    def _is_repeat(self, gap: float) -> bool:
        """A second tap can come before the first one's repeats were due."""
        if self._repeating or not self._repeat:
            return True
        return not self._repeat.interval + GNOME_SLACK < gap < self._repeat.delay - GNOME_SLACK

    async def _watch_repeats(self, chord: Chord) -> None:
        self._repeat = repeat = await self._key_repeat()  # at each press, as settings change
        if repeat is None:
            self._held = None  # each Activated is a press, and silence says nothing
            return
        while True:
            last_at = self._last_at
            expected = repeat.interval if self._repeating else repeat.delay
            await asyncio.sleep(last_at + expected + GNOME_SLACK - time.monotonic())
            if self._last_at == last_at:  # or the machine is too busy to deliver them
                await self._flush()
                await asyncio.sleep(repeat.interval)
            if self._last_at == last_at:
                break
        self._held = None
        # A lone key has no modifier to lift first, and some, like Scroll Lock, never repeat.
        if chord.modifiers or self._repeating:
            self._listener.maybe_released(chord, last_at)
