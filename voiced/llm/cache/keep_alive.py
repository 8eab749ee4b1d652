"""When to check on the model, ping it, reload it and unload it."""

import asyncio
import math
import time
from datetime import date

import psutil

from voiced.config.sections.llm import LlmSettings

CHECK_SECONDS = 2.0
PING_SECONDS = 600
FRUGAL_IDLE_MINUTES = 120
SPARE_MEMORY = 0.2
# After each eviction without a turn in between: someone else evidently wants the memory.
RELOAD_DELAYS = (0, 30, 300, 1800, 7200)


class KeepAlivePolicy:
    """Is told what happened, and says what is due. It sends nothing itself."""

    def __init__(self, settings: LlmSettings) -> None:
        self._settings = settings
        self._now = asyncio.get_running_loop().time
        self._used_at = self._now()
        self._check_at = 0.0
        self._reload_at = math.inf  # a model that nobody has used is not loaded
        self._evictions = 0
        self.pinged()

    def used(self) -> None:
        self._used_at = self._reload_at = self._now()
        self._evictions = 0

    def pinged(self) -> None:
        self._pinged_at = self._now()
        self._epoch = _epoch()

    def checked(self) -> None:
        self._check_at = self._now() + CHECK_SECONDS

    def check_now(self) -> None:
        self._check_at = 0.0

    def swapped_out(self) -> None:
        """Only a turn loads the model again."""
        self._reload_at = math.inf

    def evicted(self) -> None:
        self._reload_at = self._now() + RELOAD_DELAYS[min(self._evictions, len(RELOAD_DELAYS) - 1)]
        self._evictions += 1

    @property
    def idle_seconds(self) -> float:
        return self._now() - self._used_at

    @property
    def may_load(self) -> bool:
        return self._now() >= self._reload_at and not self.should_unload

    @property
    def should_check(self) -> bool:
        """Whether to ask the server if the model is still loaded."""
        return self._now() >= self._check_at

    @property
    def should_ping(self) -> bool:
        interval = min(PING_SECONDS, self._settings.keep_alive_minutes * 60 / 2)
        return self._now() - self._pinged_at >= interval or self._epoch != _epoch()

    @property
    def should_unload(self) -> bool:
        idle_minutes = self.idle_seconds / 60
        if (limit := self._settings.unload_after_minutes) is not None:
            return 0 < limit <= idle_minutes
        return idle_minutes >= FRUGAL_IDLE_MINUTES and _must_be_frugal()


def _epoch() -> tuple[date, int]:
    """Changes at midnight, when some templates change too, and with every suspend."""
    return date.today(), round(time.clock_gettime(time.CLOCK_BOOTTIME) - time.monotonic())


def _must_be_frugal() -> bool:
    """Whether the machine is on battery or short of memory."""
    battery = psutil.sensors_battery()
    memory = psutil.virtual_memory()
    on_battery = battery is not None and battery.power_plugged is False
    return on_battery or memory.available < SPARE_MEMORY * memory.total
