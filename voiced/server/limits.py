"""Limits that refuse at once, and never queue."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from voiced.errors import VoicedError


class BusyError(VoicedError):
    """A limit has been reached, and a later try may succeed."""


class ConcurrencyLimit:
    def __init__(self, most: int, refusal: str) -> None:
        self.count = 0
        self._most = most
        self._refusal = refusal

    @contextmanager
    def held(self) -> Iterator[None]:
        if self.count >= self._most:
            raise BusyError(self._refusal)
        self.count += 1
        try:
            yield
        finally:
            self.count -= 1


class RateLimit:
    """A token bucket: `burst` at once, and `per_s` in the long run."""

    def __init__(self, per_s: float, burst: float) -> None:
        self._per_s = per_s
        self._burst = self._left = burst
        self._at = time.monotonic()

    def allows(self) -> bool:
        """Counts one, if there is room for it."""
        now = time.monotonic()
        self._left = min(self._left + (now - self._at) * self._per_s, self._burst)
        self._at = now
        if self._left < 1:
            return False
        self._left -= 1
        return True
