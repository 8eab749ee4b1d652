"""What goes on between utterances: the pre-roll, and watching for speech or the wake word."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from voiced.events import Bus, Level
from voiced.pcm import Frame, level_db
from voiced.vad.base import SILENCE, VAD, VADResult
from voiced.vad.wake_word import WakeWord

WAKE_PRE_ROLL_FRAMES = 150  # the wake word is transcribed too, so that no word after it is cut
_OVERLAP_FRAMES = 25
_LEVEL_EVERY = 10


class Ear:
    def __init__(self, detector: VAD, wake_word: WakeWord | None, bus: Bus) -> None:
        self.wake_word = wake_word
        self._detector, self._bus = detector, bus
        self._recent: deque[Frame] = deque(maxlen=WAKE_PRE_ROLL_FRAMES)
        self._count = 0
        self._forgotten_until = -math.inf

    def take(self, frame: Frame, *, measure: bool) -> VADResult:
        """What is in the frame, if that is to be measured. Our own voice counts as silence."""
        self._count += 1
        if self._count % _LEVEL_EVERY == 0:
            self._bus.publish(Level(level_db(frame.samples)))
        forgotten = frame.at < self._forgotten_until
        if not forgotten:
            self._recent.append(frame)
        if frame.echo or forgotten:
            frame = replace(frame, samples=np.zeros_like(frame.samples))
        if measure:
            return self._detector.process(frame)
        self._detector.skip(frame)
        return SILENCE

    def pre_roll(self, frames: int) -> list[Frame]:
        """The latest frames. Doubtful ones are kept only just before the user spoke over us."""
        recent = list(self._recent)[-frames:]
        doubtful = [n for n, frame in enumerate(recent[:-_OVERLAP_FRAMES]) if frame.echo]
        return recent[doubtful[-1] + 1 :] if doubtful else recent

    def forget(self, until: float) -> None:
        """Nothing that was captured before `until` belongs to the next utterance."""
        self._recent.clear()
        self._detector.reset()
        self._forgotten_until = until
