"""The parent's side of the microphone: turns what its driver captures into frames."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable
from typing import Literal

from voiced.audio.aec.canceller import EchoFilter
from voiced.audio.convert import Framer
from voiced.audio.device.protocol import (
    CapturedAudio,
    Device,
    DeviceAdjusted,
    DriverConfig,
    StreamMode,
)
from voiced.audio.device.supervisor import DriverSupervisor
from voiced.pcm import FRAME_S, Frame

_BACKLOG_S = 60  # if nobody reads, the oldest frames go
DEAD_S = 5.0  # of nothing but zeros, which no working microphone gives unless it is gated


class Microphone:
    def __init__(
        self,
        config: DriverConfig,
        echo: EchoFilter,
        report_fault: Callable[[str], None],
        policy: Literal["auto", "always", "on-key"],
    ) -> None:
        self.driver = DriverSupervisor(config, self, report_fault)
        self._echo = echo
        self._report_fault = report_fault
        self._policy = policy
        self._open: bool | None = None
        self._mode = StreamMode(open=False, low_latency=False)
        self._framer: Framer | None = None
        self._frames: deque[Frame] = deque(maxlen=round(_BACKLOG_S / FRAME_S))
        self._arrived = asyncio.Event()
        self._dead_s = 0.0
        self._reopen_after_s = DEAD_S

    async def frames(self) -> AsyncIterator[Frame]:
        while True:
            await self._arrived.wait()
            self._arrived.clear()
            while self._frames:
                yield self._frames.popleft()

    def set_low_latency(self, low_latency: bool) -> None:
        if low_latency != self._mode.low_latency:
            self._mode = self._mode._replace(low_latency=low_latency)
            self._send_mode()

    def set_open(self, open: bool | None) -> None:
        self._open = open
        self._send_mode()

    @property
    def on_key(self) -> bool:
        """Whether it is closed unless asked to open. "auto" follows the device."""
        if self._policy == "auto":
            return bool(self.driver.device and self.driver.device.bluetooth)
        return self._policy == "on-key"

    def _send_mode(self) -> None:
        open = not self.on_key if self._open is None else self._open
        self._mode = self._mode._replace(open=open)
        self.driver.send(self._mode)
        if not self._mode.open:
            self._frames.clear()
            self._framer = None

    def connected(self, device: Device) -> None:
        self._echo.reset()
        self._send_mode()

    def received(self, message: CapturedAudio | DeviceAdjusted) -> None:
        if isinstance(message, DeviceAdjusted):
            self._echo.reset()
            return
        if message.first and self._mode.open and self.driver.device:
            self._framer = Framer(self.driver.device.rate, self.driver.device.channels)
        if self._framer and (frames := self._framer(message.pcm, message.at)):
            self._frames.extend(map(self._echo.process, frames))
            self._arrived.set()
            self._reopen_if_dead(frames)

    def lost(self, fault: str) -> None:
        self._framer = None

    def _reopen_if_dead(self, frames: list[Frame]) -> None:
        """Reopen a silent microphone, ever more rarely, and tell the user if that did not help."""
        if frames[-1].samples.any():
            self._dead_s = 0.0
            self._reopen_after_s = DEAD_S
            return
        self._dead_s += len(frames) * FRAME_S
        if self._dead_s > self._reopen_after_s and not self._mode.low_latency:
            if self._reopen_after_s == 4 * DEAD_S:
                self._report_fault(
                    "The microphone gives pure silence; unmute it or choose another."
                )
            self._reopen_after_s *= 4
            self.driver.send(self._mode._replace(open=False))
            self._send_mode()
