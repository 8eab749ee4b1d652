"""Takes our own voice out of what the microphone hears, and says when that may have failed."""

from typing import Literal

import numpy as np
from pywebrtc_audio import EchoCanceller

from voiced.audio.aec.double_talk import DoubleTalk
from voiced.pcm import FRAME_SAMPLES, RATE, Frame, Samples

TAIL_S = 0.5  # delay that the device does not report, and the room's ringing
_EARLY_S = 0.01  # the canceller must get a sound before its echo, whatever the clocks' error
_SLIP = round(0.015 * RATE)
_KEPT = 4 * RATE


class _Clock:
    """Numbers the samples of a stream. It goes by counting, since jitter would ruin cancelling."""

    def __init__(self) -> None:
        self._next = 0

    def place(self, at: float, length: int) -> int:
        start = round(at * RATE)
        if abs(start - self._next) <= _SLIP:
            start = self._next
        self._next = start + length
        return start


class EchoGuard:
    def __init__(self, mode: Literal["cancel", "half-duplex", "off"]) -> None:
        self.active = mode != "off"
        self._canceller = EchoCanceller(RATE) if mode == "cancel" else None
        self._double_talk = DoubleTalk()
        self._speaker, self._microphone = _Clock(), _Clock()
        self._ring = np.zeros(_KEPT, np.float32)
        self._written = 0
        self._sounding_from = self._sounding_until = -np.inf

    def played(self, samples: Samples, at: float) -> None:
        """`at` is when the first of these samples leaves the speaker."""
        start = self._speaker.place(at, len(samples))
        end = start + len(samples)
        self._ring.put(np.arange(max(self._written, start - _KEPT), start) % _KEPT, 0)
        self._ring.put(np.arange(start, end) % _KEPT, samples)
        self._written = end
        if samples.any():
            if at > self._sounding_until + TAIL_S:
                self._sounding_from = at
            self._sounding_until = end / RATE

    def clean(self, frame: Frame) -> Frame:
        if not self.active:
            return frame
        if not self._sounding_from - _EARLY_S < frame.at < self._sounding_until + TAIL_S:
            self._double_talk.hear_room(frame.samples)
            return frame
        if not self._canceller:
            return Frame(frame.samples, frame.at, echo=True)
        start = self._microphone.place(frame.at + _EARLY_S, FRAME_SAMPLES) - FRAME_SAMPLES
        positions = np.arange(start, start + FRAME_SAMPLES)
        played = np.where(positions < self._written, self._ring[positions % _KEPT], np.float32(0))
        cleaned = self._canceller.process(frame.samples, played)
        samples, echo = self._double_talk.judge(frame.samples, cleaned, played)
        return Frame(samples, frame.at, echo)

    def forget(self) -> None:
        """The device or its volume changed, so what was learnt of the echo no longer holds."""
        self._double_talk.forget()
