"""Timers that go by the wall clock, so that they outlast a restart or a suspend."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from typing import Literal, NoReturn, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator

from voiced import paths
from voiced.skills.wording import Language, Wording
from voiced.statefile import RetryingStateFile, Writing
from voiced.text import encodable

MAX_TIMERS = 20
MAX_SECONDS = 7 * 86_400
LATE_SECONDS = 5
# The event loop's clock stands still in a suspend, so a long sleep would overshoot.
GLANCE_SECONDS = 1.0


class Timer(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    name: str = Field(max_length=100)
    language: Language
    seconds: int = Field(ge=1, le=MAX_SECONDS)
    due: float
    paused_at: float | None = None

    @field_validator("name", mode="before")
    @classmethod
    def _can_be_stored(cls, name: object) -> object:
        return encodable(name) if isinstance(name, str) else name

    @property
    def paused(self) -> bool:
        return self.paused_at is not None

    def left(self, now: float) -> float:
        return self.due - (now if self.paused_at is None else self.paused_at)

    def with_pause(self, paused: bool, now: float) -> Self:
        changes = {"due": now + self.left(now), "paused_at": now if paused else None}
        return self.model_copy(update=changes)


class _StoredTimers(BaseModel):
    version: Literal[1]
    timers: tuple[Timer, ...] = Field(max_length=MAX_TIMERS)


class Timers:
    def __init__(self, *, stored: bool, clock: Callable[[], float] = time.time) -> None:
        self.clock = clock
        self.all: tuple[Timer, ...] = ()
        self._file = (
            RetryingStateFile(paths.state_dir, "timers.json", _StoredTimers) if stored else None
        )
        self._changed = asyncio.Event()

    def load(self) -> None:
        if self._file and (content := self._file.load()):
            self.all = content.timers

    async def aclose(self) -> None:
        if self._file:
            await self._file.aclose()

    async def replace(self, timers: Iterable[Timer]) -> OSError | None:
        """These are the timers from now on, even if they cannot be stored; the result says why."""
        writing = self._set(timers)
        return await writing if writing else None

    def revert(self, before: Sequence[Timer], after: Sequence[Timer]) -> None:
        """Take back the change from `before` to `after`, and keep any that was made since."""
        kept = [timer for timer in self.all if timer in before or timer not in after]
        removed = [timer for timer in before if timer not in after]
        self._set([*removed, *kept][:MAX_TIMERS])

    async def run(self, ring: Callable[[str, str], Awaitable[None]]) -> NoReturn:
        """Calls `ring` with an announcement and its language for each timer that runs out."""
        while True:
            self._changed.clear()
            now = self.clock()
            running = sorted((t for t in self.all if not t.paused), key=lambda timer: timer.due)
            if running and running[0].due <= now:
                # Rung before it is forgotten: after a crash, twice is better than never.
                await self._while_set(
                    running[0], ring(_announcement(running[0], now), running[0].language)
                )
                await self.replace(timer for timer in self.all if timer is not running[0])
                continue
            wait = min(running[0].due - now, GLANCE_SECONDS) if running else None
            with suppress(TimeoutError):
                async with asyncio.timeout(wait):
                    await self._changed.wait()

    def _set(self, timers: Iterable[Timer]) -> Writing | None:
        self.all = tuple(timers)
        self._changed.set()
        if not self._file:
            return None
        return self._file.save(_StoredTimers(version=1, timers=self.all) if self.all else None)

    async def _while_set(self, timer: Timer, ringing: Awaitable[None]) -> None:
        """A due timer may have to wait for the speaker, and can be cancelled meanwhile."""
        task = asyncio.ensure_future(ringing)
        task.add_done_callback(lambda _: self._changed.set())
        try:
            while not task.done() and any(each is timer for each in self.all):
                self._changed.clear()
                await self._changed.wait()
        finally:
            task.cancel()
        if task.done():
            task.result()


def _announcement(timer: Timer, now: float) -> str:
    wording = Wording(timer.language, "timers")
    late = now - timer.due
    return wording.say(
        "rings_late" if late > LATE_SECONDS else "rings",
        timer=wording.timer(timer.name, timer.seconds),
        late=wording.length(late if late < 60 else round(late / 60) * 60),
    )
