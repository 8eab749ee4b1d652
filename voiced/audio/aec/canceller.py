"""Removes the speaker's echo from the microphone's frames, and marks those that may keep some."""

from typing import Literal

import numpy as np
from pywebrtc_audio import EchoCanceller

from voiced.audio.aec.double_talk import DoubleTalkDetector
from voiced.pcm import FRAME_SAMPLES, RATE, Frame, Samples

TAIL_S = 0.5  # delay that the device does not report, and the room's ringing
_EARLY_S = 0.01  # the canceller must get a sound before its echo, whatever the clocks' error
_JITTER_SAMPLES = round(0.015 * RATE)
_RING_SAMPLES = 4 * RATE


class _SampleCounter:
    """Numbers a stream's samples by counting, since jitter in its times would ruin cancelling."""

    def __init__(self) -> None:
        self._next = 0

    def place(self, at: float, length: int) -> int:
        """The number of the first of `length` samples. Only a real gap makes it follow `at`."""
        start = round(at * RATE)
        if abs(start - self._next) <= _JITTER_SAMPLES:
            start = self._next
        self._next = start + length
        return start


class EchoFilter:
    """Lines up what was played with what was captured, and applies `audio.echo` to the latter."""

    def __init__(self, mode: Literal["cancel", "half-duplex", "off"]) -> None:
        self.active = mode != "off"
        self._canceller = EchoCanceller(RATE) if mode == "cancel" else None
        self._double_talk = DoubleTalkDetector()
        self._speaker = _SampleCounter()
        self._microphone = _SampleCounter()
        self._ring = np.zeros(_RING_SAMPLES, np.float32)
        self._written = 0
        self._sounding_from = -np.inf
        self._sounding_until = -np.inf

    @property
    def passes_double_talk(self) -> bool:
        """Whether the user would be heard over a reply that began now."""
        return not self.active or self._double_talk.has_learnt

    def add_reference(self, samples: Samples, at: float) -> None:
        """Record played samples, the first of which leaves the speaker at `at`."""
        start = self._speaker.place(at, len(samples))
        end = start + len(samples)
        gap = np.arange(max(self._written, start - _RING_SAMPLES), start)
        self._ring.put(gap % _RING_SAMPLES, 0)
        self._ring.put(np.arange(start, end) % _RING_SAMPLES, samples)
        self._written = end
        if samples.any():
            if at > self._sounding_until + TAIL_S:
                self._sounding_from = at
            self._sounding_until = end / RATE

    def process(self, frame: Frame) -> Frame:
        """The frame with its echo cancelled, and with `echo` set if it may not be the user."""
        if not self.active:
            return frame
        if not self._sounding_from - _EARLY_S < frame.at < self._sounding_until + TAIL_S:
            self._double_talk.add_background(frame.samples)
            return frame
        if not self._canceller:
            return Frame(frame.samples, frame.at, echo=True)
        start = self._microphone.place(frame.at + _EARLY_S, FRAME_SAMPLES) - FRAME_SAMPLES
        positions = np.arange(start, start + FRAME_SAMPLES)
        reference = self._ring[positions % _RING_SAMPLES]
        reference[positions >= self._written] = 0
        cleaned = self._canceller.process(frame.samples, reference)
        samples, echo = self._double_talk.process(frame.samples, cleaned, reference)
        return Frame(samples, frame.at, echo)

    def reset(self) -> None:
        """Forget what was learnt about the echo, as when the device or its volume changes."""
        self._double_talk.reset()
