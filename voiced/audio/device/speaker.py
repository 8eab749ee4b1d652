"""The daemon's side of the speaker."""

from collections.abc import Callable

import numpy as np

from voiced.audio.aec.canceller import TAIL_S, EchoGuard
from voiced.audio.base import Playback
from voiced.audio.convert import Resampler
from voiced.audio.device.protocol import Adjusted, Device, Job, Played, Wish
from voiced.audio.device.supervisor import Link
from voiced.audio.mixer import Progress
from voiced.audio.playback import Playbacks
from voiced.pcm import RATE


class Speaker:
    def __init__(self, job: Job, echo: EchoGuard, complain: Callable[[str], None]) -> None:
        self.link = Link(job, self, complain)
        self._echo = echo
        self._playbacks = Playbacks(self.link.send)
        self._resample = Resampler(RATE, RATE)
        self._closely = False

    def play(self) -> Playback:
        device = self.link.device
        playback = self._playbacks.new(device.rate if device else RATE)
        if not device:
            self._playbacks.fail(self.link.fault)
        return playback

    def set_low_latency(self, closely: bool) -> None:
        self._closely = closely
        self.link.send(Wish(open=True, closely=closely))

    def connected(self, device: Device) -> None:
        self._resample = Resampler(device.rate, RATE)
        self._echo.forget()
        self.set_low_latency(self._closely)

    def received(self, message: list[Progress] | Played | Adjusted) -> None:
        if isinstance(message, Played):
            # A tone alone is not taken for speech, and must not cost the words said over it.
            if message.at < self._playbacks.spoke_at + TAIL_S:
                samples = self._resample(np.frombuffer(message.pcm, np.float32))
                self._echo.played(samples, message.at)
        elif isinstance(message, Adjusted):
            self._echo.forget()
        else:
            self._playbacks.advance(message)

    def lost(self, fault: str) -> None:
        self._playbacks.fail(fault)
