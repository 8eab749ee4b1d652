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

_HANGING = {
    "en": set("a an the and or but with of to for from my your some if because um uh".split()),  # noqa: SIM905
    "zh": set("和与跟把在从给或但而是很呃嗯"),
}


class HeuristicTurnDetector(TurnDetector):
    """Judges from the STT's punctuation probabilities, the last word, and how the voice fades."""

    async def end_probability(self, transcription: Transcription, samples: Samples) -> float:
        return completeness(transcription, fade_db(samples))


def completeness(heard: Transcription, fade_db: float) -> float:
    """The probability that the utterance is whole.

    A logistic regression; docs/performance.md says how it was fitted. Whisper hears much of the
    intonation itself, and a sentence's last syllable is quieter than the rest by `fade_db`.
    """
    text = heard.text.rstrip()
    if not words(text):
        return 0.5
    if heard.continuation is not None:
        continuation = heard.continuation
    elif text.endswith(("...", "…", "-", ",", "，")):
        continuation = -0.5
    else:
        continuation = -4.5 if text[-1] in ".?!。？！" or heard.language == "zh" else -1.5
    hanging = text[-1] not in "?？" and words(text)[-1] in _HANGING.get(heard.language, ())
    score = -7.4 - 2.03 * continuation + 0.49 * min(fade_db, 8) - 5 * hanging
    return 1 / (1 + math.exp(-score))


def fade_db(samples: Samples) -> float:
    """How much quieter the last voiced syllable is than the stressed ones before it."""
    recent = np.pad(samples[-3 * RATE :], (_PITCH_WINDOW, 0))
    windows = np.lib.stride_tricks.sliding_window_view(recent, _PITCH_WINDOW)[::FRAME_SAMPLES]
    windows = windows - windows.mean(axis=1, keepdims=True)
    correlation = np.fft.irfft(np.abs(np.fft.rfft(windows, 1024)) ** 2)
    power, periodic = correlation[:, 0], correlation[:, RATE // 400 : RATE // 70].max(axis=1)
    levels = 10 * np.log10(power[(periodic > 0.45 * power) & (power > power.max() / 300)])
    if len(levels) < 3 * _SYLLABLE_FRAMES:  # one syllable cannot be compared with others
        return _USUAL_FADE_DB
    return float(np.percentile(levels, 90) - levels[-_SYLLABLE_FRAMES:].max())
