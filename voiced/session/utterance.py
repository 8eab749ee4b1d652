"""The sound of one utterance while it is being spoken."""

from collections.abc import Iterable

import numpy as np

from voiced.pcm import FRAME_S, Frame, Samples
from voiced.vad.base import VADResult

PRE_ROLL_FRAMES = 60  # Silero can be this late in noise; the first syllable must not be lost
_TAIL_FRAMES = 30


class Utterance:
    def __init__(self, pre_roll: Iterable[Frame]) -> None:
        self._frames = [frame.samples for frame in pre_roll]
        self._pre_roll = len(self._frames)
        self.speech_frames = 0
        self.vowel_frames = 0
        self.certainty = 0.0  # the most that Silero believed in it
        self.speech_end = 0.0  # on the event loop's clock
        self.vowel_end = 0.0
        self.now = 0.0  # the time of the latest frame
        self.stirring = False  # a sound has begun that may yet prove to be speech
        self._spoken = 0  # frames up to the last one of speech
        self._loud_for = 0

    def add(self, frame: Frame, activity: VADResult) -> None:
        self._frames.append(frame.samples)
        self.now = frame.at
        self.certainty = max(self.certainty, activity.probability)
        self._loud_for = self._loud_for + 1 if activity.loud else 0
        self.stirring = 0 < self._loud_for < 12
        if activity.speech and self.certainty > 0.5:
            if not self.speech_frames and len(self._frames) > self._pre_roll + _TAIL_FRAMES:
                del self._frames[:-PRE_ROLL_FRAMES]  # the wait for the first word
            self.speech_frames += 1
            self.speech_end, self._spoken = frame.at, len(self._frames)
            if activity.vowel or not self.vowel_frames:
                self.vowel_frames += 1
                self.vowel_end = frame.at

    @property
    def silence_s(self) -> float:
        return self.now - self.speech_end

    @property
    def length_s(self) -> float:
        return self._spoken * FRAME_S

    def samples(self) -> Samples:
        return np.concatenate(self._frames[: self._spoken + _TAIL_FRAMES])
