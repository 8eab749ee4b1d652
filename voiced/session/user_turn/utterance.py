"""The audio of one utterance while it is being spoken, with what the VAD made of it."""

from collections.abc import Iterable

import numpy as np

from voiced.pcm import FRAME_S, Frame, Samples
from voiced.vad.base import SPEECH_PROBABILITY, VADResult

PRE_ROLL_FRAMES = 60  # Silero can be this late in noise; the first syllable must not be lost
SURELY_SPEECH = 0.85  # the VAD's probability
_TAIL_FRAMES = 30
_LONGEST_SILENCE_FRAMES = 2000  # audio that comes faster than real time outruns the time-outs
_FAINT_START_FRAMES = 150  # for how long the VAD may doubt the first words of a faint voice
_ONSET_FRAMES = 12  # by then the VAD has decided whether a sound is speech


class Utterance:
    """Times are on the event loop's clock."""

    def __init__(self, pre_roll: Iterable[Frame]) -> None:
        self.speech_frames = 0
        self.vowel_frames = 0
        self.peak_probability = 0.0  # the VAD's
        self.speech_start = 0.0
        self.speech_end = 0.0
        self.vowel_end = 0.0
        self.last_frame_at = 0.0
        self._frames = [frame.samples for frame in pre_roll]
        self._pre_roll_length = len(self._frames)
        self._length = 0  # in frames, up to the last one of speech
        self._loud_frames = 0  # in a row, up to now
        self._doubted: list[int] = []  # where there may have been speech before the first word

    def add(self, frame: Frame, vad: VADResult, *, keyed: bool = False) -> None:
        self._frames.append(frame.samples)
        if len(self._frames) - self._length > _LONGEST_SILENCE_FRAMES:
            del self._frames[-PRE_ROLL_FRAMES]
        self.last_frame_at = frame.at
        self.peak_probability = max(self.peak_probability, vad.probability)
        self._loud_frames = self._loud_frames + 1 if vad.loud else 0
        # The VAD loses a faint voice in mid-sentence. Whoever holds the key is still talking.
        is_faint = keyed and vad.loud and self.peak_probability < SURELY_SPEECH
        if not ((vad.speech or is_faint) and self.peak_probability > SPEECH_PROBABILITY):
            if vad.speech:
                self._doubted.append(len(self._frames))
            return
        if not self.speech_frames and len(self._frames) > self._pre_roll_length + _TAIL_FRAMES:
            self._drop_wait_for_first_word()
        if not self.speech_frames:
            self.speech_start = frame.at
        self.speech_frames += 1
        self.speech_end = frame.at
        self._length = len(self._frames)
        if vad.vowel or is_faint or not self.vowel_frames:
            self.vowel_frames += 1
            self.vowel_end = frame.at

    def _drop_wait_for_first_word(self) -> None:
        now = len(self._frames)
        start = next((at for at in self._doubted if now - at < _FAINT_START_FRAMES), now)
        del self._frames[: max(start - PRE_ROLL_FRAMES, 0)]

    @property
    def silence_s(self) -> float:
        return self.last_frame_at - self.speech_end

    @property
    def since_vowel_s(self) -> float:
        return self.last_frame_at - self.vowel_end

    @property
    def length_s(self) -> float:
        return self._length * FRAME_S

    @property
    def may_be_resuming(self) -> bool:
        """Whether a sound has just begun that may yet prove to be speech."""
        return 0 < self._loud_frames < _ONSET_FRAMES

    def samples(self, tail_s: float = _TAIL_FRAMES * FRAME_S) -> Samples:
        """The speech, and up to `tail_s` of what followed it."""
        return np.concatenate(self._frames[: self._length + round(tail_s / FRAME_S)])
