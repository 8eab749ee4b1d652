"""Measures how the voice fades, as it does at the end of a sentence."""

import numpy as np

from voiced.pcm import FRAME_SAMPLES, RATE, Samples

USUAL_FADE_DB = 4.0
_PITCH_WINDOW = 640
_SYLLABLE_FRAMES = 12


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
        return USUAL_FADE_DB
    return float(np.percentile(levels, 90) - levels[-_SYLLABLE_FRAMES:].max())
