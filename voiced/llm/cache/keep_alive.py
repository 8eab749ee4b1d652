"""When to ping the model, when to bring it back, and when to let it go."""

import asyncio
import time
from datetime import date

import psutil

from voiced.config.sections.llm import LlmSettings

PING_SECONDS = 600
FRUGAL_IDLE_MINUTES = 120
SPARE_MEMORY = 0.2
# After each eviction without a turn in between: someone else evidently wants the memory.
RELOAD_DELAYS = (0, 30, 300, 1800, 7200)


class KeepAlivePolicy:
    def __init__(self, settings: LlmSettings) -> None:
        self._settings = settings
        self._now = asyncio.get_running_loop().time
        self.used()
        self.pinged()

    def used(self) -> None:
        self._used_at = self._reload_at = self._now()
        self._evictions = 0

    def pinged(self) -> None:
        self._pinged_at, self._epoch = self._now(), _epoch()

    def evicted(self) -> None:
        self._reload_at = self._now() + RELOAD_DELAYS[min(self._evictions, len(RELOAD_DELAYS) - 1)]
        self._evictions += 1

    @property
    def may_load(self) -> bool:
        return self._now() >= self._reload_at and not self.should_rest

    @property
    def should_ping(self) -> bool:
        interval = min(PING_SECONDS, self._settings.keep_alive_minutes * 60 / 2)
        return self._now() - self._pinged_at >= interval or self._epoch != _epoch()

    @property
    def should_rest(self) -> bool:
        idle_minutes, limit = (
            (self._now() - self._used_at) / 60,
            self._settings.unload_after_minutes,
        )
        if limit is not None:
            return 0 < limit <= idle_minutes
        return idle_minutes >= FRUGAL_IDLE_MINUTES and _must_be_frugal()


def _epoch() -> tuple[date, int]:
    """Changes at midnight, when some templates change too, and with every suspend."""
    return date.today(), round(time.clock_gettime(time.CLOCK_BOOTTIME) - time.monotonic())


def _must_be_frugal() -> bool:
    battery, memory = psutil.sensors_battery(), psutil.virtual_memory()
    on_battery = battery is not None and battery.power_plugged is False
    return on_battery or memory.available < SPARE_MEMORY * memory.total
