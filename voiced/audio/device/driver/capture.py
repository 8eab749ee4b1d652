"""Inside a driver: reads the microphone, in small pieces or in large ones."""

import time
from collections import deque
from typing import Any

import numpy as np

from voiced.audio.device.driver.stream import STALLED_S, Port, within
from voiced.audio.device.protocol import Captured, Job, Wish

_CLOSE_PERIOD_S = 0.01
_BUFFER_S = 1.0
_OVERLAP_S = 0.02  # of two streams, to find where one continues the other
_DOUBT_S = 0.12  # how far their times may disagree


class _Reader:
    """One stream, whose reads are stamped by its own sample clock."""

    def __init__(self, port: Port, period_s: float) -> None:
        self.period_s = period_s
        self._stream: Any = port.open(period_s, _BUFFER_S, dtype="int16")
        self._rate = port.device.rate
        self._read_s = 0.0
        self._beginnings: deque[float] = deque(maxlen=40)

    def read(self, at_least_s: float = 0) -> tuple[bytes, float]:
        """Wait for sound; returns all there is, and the time of its last sample."""
        frames = max(1, round(at_least_s * self._rate))
        first, overflowed = self._stream.read(frames)
        rest, _ = self._stream.read(more := self._stream.read_available)
        within(STALLED_S)
        if overflowed:
            self._beginnings.clear()
        self._read_s += (frames + more) / self._rate
        self._beginnings.append(time.monotonic() - self._read_s)
        # A read can be late but never early, so the earliest is the truest.
        return bytes(first) + bytes(rest), min(self._beginnings) + self._read_s

    def close(self) -> None:
        self._stream.close()


class Capture:
    def __init__(self, port: Port, job: Job) -> None:
        self._port, self._batch_s = port, job.batch_s
        self._reader: _Reader | None = None
        self._first = True

    def run(self) -> None:
        wish = Wish(open=False, closely=False)
        while True:
            if wish.open:
                self._step(wish.closely)
            else:
                if self._reader:
                    self._reader.close()
                self._reader = None
                within(0)
            # Between batches, wait where an order can wake us.
            timeout = None if not wish.open else 0 if wish.closely else 0.85 * self._batch_s
            while newer := self._port.receive(timeout):
                wish, timeout = newer, 0.002  # "open" and "closely" often come together
                if not wish.open:
                    break

    def _step(self, closely: bool) -> None:
        # A server wakes us once a period, whether we read or not. Hardware opens only once.
        period_s = self._batch_s if self._port.device.on_server and not closely else _CLOSE_PERIOD_S
        if not self._reader:
            self._reader, self._first = _Reader(self._port, period_s), True
        elif self._reader.period_s != period_s:
            self._reader = self._hand_over(self._reader, _Reader(self._port, period_s))
        self._send(*self._reader.read())

    def _hand_over(self, old: _Reader, new: _Reader) -> _Reader:
        """Go on with another stream, neither losing nor repeating a sample."""
        device = self._port.device
        fresh, fresh_at = new.read(2 * _OVERLAP_S)
        stale, stale_at = old.read()
        while stale_at < fresh_at + _OVERLAP_S:
            more, stale_at = old.read()
            stale += more
        old.close()
        before, after = (
            np.frombuffer(pcm, np.int16).reshape(-1, device.channels) for pcm in (stale, fresh)
        )
        expected = len(before) - round((stale_at - fresh_at) * device.rate)
        end = _end_of(after.sum(axis=1), before.sum(axis=1), expected, device.rate)
        self._send(before[:end].tobytes(), fresh_at)
        return new

    def _send(self, pcm: bytes, at: float) -> None:
        self._port.send(Captured(pcm, at, self._first))
        self._first = False


def _end_of(new: Any, old: Any, expected: int, rate: int) -> int:
    """The index in `old` at which `new` ends: where they match best, near where it is expected."""
    size, doubt = round(_OVERLAP_S * rate), round(_DOUBT_S * rate)
    start = max(0, expected - size - doubt)
    tail, area = new[-size:].astype(float), old[start : expected + doubt].astype(float)
    if len(area) < size or not tail.any():
        return max(0, expected)
    energy = np.concatenate([[0], np.cumsum(area**2)])
    distance = energy[size:] - energy[:-size] - 2 * np.correlate(area, tail) + tail @ tail
    best = int(distance.argmin())
    return start + best + size if distance[best] < tail @ tail / 4 else max(0, expected)
