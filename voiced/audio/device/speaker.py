"""The parent's side of the speaker: playbacks, and the echo canceller's reference signal."""

from collections.abc import Callable

import numpy as np

from voiced.audio.aec.canceller import TAIL_S, EchoFilter
from voiced.audio.base import Playback
from voiced.audio.convert import Resampler
from voiced.audio.device.protocol import (
    Device,
    DeviceAdjusted,
    DriverConfig,
    PlayedAudio,
    StreamMode,
)
from voiced.audio.device.supervisor import DriverSupervisor
from voiced.audio.mixer import TrackProgress
from voiced.audio.playback import PlaybackTracker
from voiced.pcm import RATE


class Speaker:
    def __init__(
        self, config: DriverConfig, echo: EchoFilter, report_fault: Callable[[str], None]
    ) -> None:
        self.driver = DriverSupervisor(config, self, report_fault)
        self._echo = echo
        self._playbacks = PlaybackTracker(self.driver.send)
        self._resample = Resampler(RATE, RATE)
        self._low_latency = False

    def play(self) -> Playback:
        device = self.driver.device
        playback = self._playbacks.new(device.rate if device else RATE)
        if not device:
            self._playbacks.fail(self.driver.fault)
        return playback

    def set_low_latency(self, low_latency: bool) -> None:
        self._low_latency = low_latency
        self.driver.send(StreamMode(open=True, low_latency=low_latency))

    def connected(self, device: Device) -> None:
        self._resample = Resampler(device.rate, RATE)
        self._echo.reset()
        self.set_low_latency(self._low_latency)

    def received(self, message: list[TrackProgress] | PlayedAudio | DeviceAdjusted) -> None:
        if isinstance(message, PlayedAudio):
            # A tone alone is not taken for speech, and must not cost the words said over it.
            if message.at < self._playbacks.spoke_at + TAIL_S:
                samples = self._resample(np.frombuffer(message.pcm, np.float32))
                self._echo.add_reference(samples, message.at)
        elif isinstance(message, DeviceAdjusted):
            self._echo.reset()
        else:
            self._playbacks.advance(message)

    def lost(self, fault: str) -> None:
        self._playbacks.fail(fault)
