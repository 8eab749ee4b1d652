"""The daemon's side of the microphone: from what its driver captures to frames."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable

import numpy as np

from voiced.audio.aec.canceller import EchoGuard
from voiced.audio.convert import NOTHING, Downmix, Resampler
from voiced.audio.device.protocol import Adjusted, Captured, Device, Job, Wish
from voiced.audio.device.supervisor import Link
from voiced.pcm import FRAME_S, FRAME_SAMPLES, RATE, Frame

_BACKLOG_S = 60  # if nobody reads, the oldest frames go
DEAD_S = 5.0  # of nothing but zeros, which no working microphone gives unless it is gated


class _Framer:
    """Cuts one stream into frames."""

    def __init__(self, device: Device) -> None:
        self._downmix = Downmix(device.channels)
        self._resample = Resampler(device.rate, RATE)
        self._rest = NOTHING
        self._at = 0.0

    def __call__(self, captured: Captured) -> list[Frame]:
        samples = np.frombuffer(captured.pcm, np.int16) * np.float32(1 / 32768)
        samples = np.concatenate([self._rest, self._resample(self._downmix(samples))])
        frames = []
        for end in range(FRAME_SAMPLES, len(samples) + 1, FRAME_SAMPLES):
            self._at = max(captured.at - (len(samples) - end) / RATE, self._at + FRAME_S / 10)
            frames.append(Frame(samples[end - FRAME_SAMPLES : end], self._at))
        self._rest = samples[len(frames) * FRAME_SAMPLES :]
        return frames


class Microphone:
    def __init__(
        self, job: Job, echo: EchoGuard, complain: Callable[[str], None], wanted: Callable[[], bool]
    ) -> None:
        self.link = Link(job, self, complain)
        self._echo, self._complain, self._wanted = echo, complain, wanted
        self._wish = Wish(open=False, closely=False)
        self._framer: _Framer | None = None
        self._frames: deque[Frame] = deque(maxlen=round(_BACKLOG_S / FRAME_S))
        self._arrived = asyncio.Event()
        self._dead_s, self._patience_s = 0.0, DEAD_S

    async def frames(self) -> AsyncIterator[Frame]:
        while True:
            await self._arrived.wait()
            self._arrived.clear()
            while self._frames:
                yield self._frames.popleft()

    def set_low_latency(self, closely: bool) -> None:
        if closely != self._wish.closely:
            self._wish = self._wish._replace(closely=closely)
            self.update()

    def update(self) -> None:
        self._wish = self._wish._replace(open=self._wanted())
        self.link.send(self._wish)
        if not self._wish.open:
            self._frames.clear()
            self._framer = None

    def connected(self, device: Device) -> None:
        self._echo.forget()
        self.update()

    def received(self, message: Captured | Adjusted) -> None:
        if isinstance(message, Adjusted):
            self._echo.forget()
            return
        if message.first and self._wish.open and self.link.device:
            self._framer = _Framer(self.link.device)
        if self._framer and (frames := self._framer(message)):
            self._frames.extend(map(self._echo.clean, frames))
            self._arrived.set()
            self._check_for_life(frames)

    def lost(self, fault: str) -> None:
        self._framer = None

    def _check_for_life(self, frames: list[Frame]) -> None:
        """Reopen a silent microphone, ever more rarely, and tell the user if that did not help."""
        if frames[-1].samples.any():
            self._dead_s, self._patience_s = 0.0, DEAD_S
            return
        self._dead_s += len(frames) * FRAME_S
        if self._dead_s > self._patience_s and not self._wish.closely:
            if self._patience_s == 4 * DEAD_S:
                self._complain("The microphone gives pure silence; unmute it or choose another.")
            self._patience_s *= 4
            self.link.send(self._wish._replace(open=False))
            self.update()
