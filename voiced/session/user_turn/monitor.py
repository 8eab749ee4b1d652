"""Runs the VAD and the wake word on the audio input, and keeps the pre-roll."""

import math
from collections import deque
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from voiced.events import Bus, Level
from voiced.pcm import Frame, level_db
from voiced.vad.base import SILENCE, VAD, VADResult

if TYPE_CHECKING:
    from voiced.vad.wake_word import WakeWord

WAKE_PRE_ROLL_FRAMES = 150  # the wake word is transcribed too, so that no word after it is cut
_BARGE_IN_FRAMES = 25
_FRAMES_PER_LEVEL = 10


class InputMonitor:
    def __init__(self, vad: VAD, wake_word: WakeWord | None, bus: Bus) -> None:
        self.wake_phrase = wake_word.phrase if wake_word else None
        self._vad = vad
        self._wake_word = wake_word
        self._bus = bus
        self._recent: deque[Frame] = deque(maxlen=WAKE_PRE_ROLL_FRAMES)
        self._frame_count = 0
        self._ignore_until = -math.inf

    def process(self, frame: Frame, *, run_vad: bool) -> VADResult:
        """A frame that may hold our own voice counts as silence."""
        self._frame_count += 1
        if self._frame_count % _FRAMES_PER_LEVEL == 0:
            self._bus.publish(Level(level_db(frame.samples)))
        ignored = frame.at < self._ignore_until
        if not ignored:
            self._recent.append(frame)
        if frame.echo or ignored:
            frame = replace(frame, samples=np.zeros_like(frame.samples))
        if run_vad:
            return self._vad.process(frame)
        self._vad.skip(frame)
        return SILENCE

    def ends_wake_word(self, frame: Frame) -> bool:
        return bool(self._wake_word and self._wake_word.ends_with(frame))

    def pre_roll(self, frames: int) -> list[Frame]:
        """The latest frames. Those with echo are kept only if a barge-in may have begun in them."""
        recent = list(self._recent)[-frames:]
        with_echo = [n for n, frame in enumerate(recent[:-_BARGE_IN_FRAMES]) if frame.echo]
        return recent[with_echo[-1] + 1 :] if with_echo else recent

    def discard_until(self, time: float) -> None:
        """Nothing that was captured before `time` belongs to the next utterance."""
        self._recent.clear()
        self._vad.reset()
        self._ignore_until = time
