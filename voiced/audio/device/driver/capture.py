"""Reads the microphone: in small blocks for low latency, or else in batches."""

import time
from collections import deque
from typing import Any

import numpy as np

from voiced.audio.device.driver.stream import STALLED_S, DriverContext, set_watchdog
from voiced.audio.device.protocol import CapturedAudio, DriverConfig, StreamMode

_LOW_LATENCY_PERIOD_S = 0.01
_BUFFER_S = 1.0
_OVERLAP_S = 0.02  # of two streams, to find where one continues the other
_CLOCK_ERROR_S = 0.12  # how far their times may disagree


class _InputStream:
    """One stream, whose reads are stamped by its own sample clock."""

    def __init__(self, context: DriverContext, period_s: float) -> None:
        self.period_s = period_s
        self._stream: Any = context.open_stream(period_s, _BUFFER_S, dtype="int16")
        self._rate = context.device.rate
        self._read_s = 0.0
        self._start_times: deque[float] = deque(maxlen=40)

    def read(self, at_least_s: float = 0) -> tuple[bytes, float]:
        """Wait for sound; returns all there is, and the time of its last sample."""
        frames = max(1, round(at_least_s * self._rate))
        first, overflowed = self._stream.read(frames)
        more = self._stream.read_available
        rest, _ = self._stream.read(more)
        set_watchdog(STALLED_S)
        if overflowed:
            self._start_times.clear()
        self._read_s += (frames + more) / self._rate
        self._start_times.append(time.monotonic() - self._read_s)
        # A read can be late but never early, so the earliest is the truest.
        return bytes(first) + bytes(rest), min(self._start_times) + self._read_s

    def close(self) -> None:
        self._stream.close()


class CaptureLoop:
    def __init__(self, context: DriverContext, config: DriverConfig) -> None:
        self._context = context
        self._batch_s = config.batch_s
        self._stream: _InputStream | None = None
        self._first = True

    def run(self) -> None:
        mode = StreamMode(open=False, low_latency=False)
        while True:
            if mode.open:
                self._read_and_send(mode.low_latency)
            else:
                if self._stream:
                    self._stream.close()
                self._stream = None
                set_watchdog(0)
            mode = self._next_mode(mode)

    def _next_mode(self, mode: StreamMode) -> StreamMode:
        """Wait until the next read is due, or until the parent changes the mode."""
        timeout: float | None
        if not mode.open:
            timeout = None
        elif mode.low_latency:
            timeout = 0
        else:
            timeout = 0.85 * self._batch_s
        while newer := self._context.receive(timeout):
            mode = newer
            if not mode.open:
                break
            timeout = 0.002  # opening and low latency are often asked for together
        return mode

    def _read_and_send(self, low_latency: bool) -> None:
        # A server wakes us once a period, whether we read or not. Hardware opens only once.
        period_s = (
            self._batch_s
            if self._context.device.on_server and not low_latency
            else _LOW_LATENCY_PERIOD_S
        )
        if not self._stream:
            self._stream = _InputStream(self._context, period_s)
            self._first = True
        elif self._stream.period_s != period_s:
            self._stream = self._switch_stream(self._stream, _InputStream(self._context, period_s))
        self._send(*self._stream.read())

    def _switch_stream(self, old: _InputStream, new: _InputStream) -> _InputStream:
        """Go on with another stream, neither losing nor repeating a sample."""
        device = self._context.device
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
        self._context.send(CapturedAudio(pcm, at, self._first))
        self._first = False


def _end_of(new: Any, old: Any, expected: int, rate: int) -> int:
    """The index in `old` at which `new` ends: where they match best, near where it is expected."""
    size = round(_OVERLAP_S * rate)
    error = round(_CLOCK_ERROR_S * rate)
    start = max(0, expected - size - error)
    tail = new[-size:].astype(float)
    area = old[start : expected + error].astype(float)
    if len(area) < size or not tail.any():
        return max(0, expected)
    energy = np.concatenate([[0], np.cumsum(area**2)])
    distance = energy[size:] - energy[:-size] - 2 * np.correlate(area, tail) + tail @ tail
    best = int(distance.argmin())
    return start + best + size if distance[best] < tail @ tail / 4 else max(0, expected)
