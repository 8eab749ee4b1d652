"""Cuts long audio into segments that a model can take, and joins their texts."""

import numpy as np
import regex

from voiced.pcm import FRAME_SAMPLES, Samples

LONGEST_SEGMENT_S = 28

# Scripts that are written without spaces between words, and full-width punctuation.
_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
    r"\u3000-\u303f\u30fc\uff00-\uff65]"
)


def quietest_point(samples: Samples) -> int:
    """The middle of the quietest fifth of a second, away from either end."""
    frames = samples[: len(samples) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    power = np.convolve(np.square(frames).sum(axis=1), np.hanning(21), "same")
    first = len(power) // 3
    last = len(power) - 100
    return (first + int(power[first:last].argmin())) * FRAME_SAMPLES


def join_text(first: str, second: str) -> str:
    """Join two segments' texts, with a space unless either side's script is written without."""
    first = first.strip()
    second = second.strip()
    if not first or not second or _UNSPACED.search(first[-1] + second[0]):
        return first + second
    return f"{first} {second}"
