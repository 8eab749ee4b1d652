"""Judges from what was said, and how, whether the speaker has finished."""

import math

import numpy as np

from voiced.pcm import FRAME_SAMPLES, RATE, Samples
from voiced.stt.base import Transcription
from voiced.turn_detection.base import TurnDetector
from voiced.words import words

_PITCH_WINDOW = 640
_SYLLABLE_FRAMES = 12
_USUAL_FADE_DB = 4.0

# Words that seldom end a sentence.
_HANGING = {
    "en": set("a an the and or but with of to for from my your some if because um uh".split()),  # noqa: SIM905
    "zh": set("和与跟把在从给或但而是很呃嗯"),
}


class HeuristicTurnDetector(TurnDetector):
    """Judges from the STT's punctuation probabilities, the last word, and how the voice fades."""

    async def end_probability(self, transcription: Transcription, samples: Samples) -> float:
        return completeness(transcription, fade_db(samples))


def completeness(transcription: Transcription, fade_db: float) -> float:
    """The probability that the utterance is complete.

    A logistic regression; docs/performance.md says how it was fitted. Whisper hears much of the
    intonation itself, and a sentence's last syllable is quieter than the rest by `fade_db`.
    """
    text = transcription.text.rstrip()
    if not words(text):
        return 0.5
    continuation = transcription.continuation
    if continuation is None:
        continuation = _continuation_from_punctuation(text, transcription.language)
    hanging = text[-1] not in "?？" and words(text)[-1] in _HANGING.get(transcription.language, ())
    score = -7.4 - 2.03 * continuation + 0.49 * min(fade_db, 8)
    if hanging:
        score -= 5
    return 1 / (1 + math.exp(-score))


def _continuation_from_punctuation(text: str, language: str) -> float:
    """Stands in for the log-probability where the STT gives none."""
    if text.endswith(("...", "…", "-", ",", "，")):
        return -0.5
    if text[-1] in ".?!。？！" or language == "zh":
        return -4.5
    return -1.5


def fade_db(samples: Samples) -> float:
    """How much quieter the last voiced syllable is than the stressed ones before it."""
    recent = np.pad(samples[-3 * RATE :], (_PITCH_WINDOW, 0))
    windows = np.lib.stride_tricks.sliding_window_view(recent, _PITCH_WINDOW)[::FRAME_SAMPLES]
    windows = windows - windows.mean(axis=1, keepdims=True)
    correlation = np.fft.irfft(np.abs(np.fft.rfft(windows, 1024)) ** 2)
    power = correlation[:, 0]
    periodic = correlation[:, RATE // 400 : RATE // 70].max(axis=1)  # a pitch of 70 to 400 Hz
    voiced = (periodic > 0.45 * power) & (power > power.max() / 300)
    levels = 10 * np.log10(power[voiced])
    if len(levels) < 3 * _SYLLABLE_FRAMES:  # one syllable cannot be compared with others
        return _USUAL_FADE_DB
    return float(np.percentile(levels, 90) - levels[-_SYLLABLE_FRAMES:].max())
