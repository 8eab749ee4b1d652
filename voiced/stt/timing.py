"""Splits a phrase's text into subtitle-sized parts, and finds when each was said.

The times come from the VAD alone, so they work with any STT: each part gets its share of the
speech, and a cut moves to the pause that is nearest to it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import regex
from numpy.typing import NDArray

from voiced.text import width

_WIDTH = 84  # two lines of subtitles
_SENTENCE_END = regex.compile(
    r"(?<=[.?!…؟।][\"'”’»)]?)(?<!\b(?:\p{L}|Mrs?|Ms|Dr|St|Prof|(?<![.:,])\d\d?)\.)\s+(?!\p{Ll})"
    r"|(?<=[。？！])(?![”」』）])"
)
_BREAK = regex.compile(r"\s|(?<=\P{Ps})(?=[\p{Han}\p{Hiragana}\p{Katakana}])")
_COMMAS = tuple(",;:，；：、")
# How far a cut may move to reach a pause, in seconds of speech.
_REACH_AT_PUNCTUATION = 1.0
_REACH_ELSEWHERE = 0.2
_SHORTEST_PAUSE_S = 0.09


@dataclass(frozen=True)
class TimedText:
    """A sentence, or part of a long one. Times are seconds from the start of the recording."""

    start: float
    end: float
    text: str
    language: str = ""


def timed(
    text: str, language: str, spoken: NDArray[np.float64], step: float
) -> Iterator[TimedText]:
    """`spoken` holds the start of each stretch of `step` seconds in which the VAD heard speech."""
    parts = [part for sentence in _SENTENCE_END.split(text) for part in _fitted(sentence.strip())]
    lengths = [_spoken_length(part) for part in parts]
    while len(parts) > len(spoken):  # more text than there was time for
        parts[-2:] = [" ".join(parts[-2:])]
    for index, part in enumerate(parts):
        count = len(spoken)
        if later := len(parts) - index - 1:
            reach = _REACH_ELSEWHERE if part[-1].isalnum() else _REACH_AT_PUNCTUATION
            share = lengths[index] / sum(lengths[index:])
            count = min(_cut(spoken, share, reach, step), count - later)
        start, end = float(spoken[0]), float(spoken[count - 1]) + step
        yield TimedText(round(start, 3), round(end, 3), part, language)
        spoken = spoken[count:]


def _fitted(sentence: str) -> list[str]:
    """In parts of about the same width, cut at a comma if one is near."""
    breaks = [found.start() for found in _BREAK.finditer(sentence) if found.start()]
    if width(sentence) <= _WIDTH or not breaks:
        return [sentence] if sentence else []
    ideal = width(sentence) / math.ceil(width(sentence) / _WIDTH)

    def cost(at: int) -> float:
        head = width(sentence[:at])
        bonus = _WIDTH / 3 if sentence[:at].endswith(_COMMAS) and head <= _WIDTH else 0
        return abs(head - ideal) - bonus + (_WIDTH if head > _WIDTH else 0)

    at = min(breaks, key=cost)
    return [sentence[:at].rstrip(), *_fitted(sentence[at:].lstrip())]


def _spoken_length(text: str) -> int:
    """In letters. A digit stands for a word."""
    return width(text) + 4 * sum(map(str.isdigit, text))


def _cut(spoken: NDArray[np.float64], share: float, reach: float, step: float) -> int:
    """How many of the stretches come before the cut: at least one."""
    expected = share * len(spoken)
    pauses = np.diff(spoken) - step
    distances = np.abs(np.arange(1, len(spoken)) - expected) * step
    near = np.flatnonzero((pauses >= _SHORTEST_PAUSE_S) & (distances <= reach))
    if not len(near):
        return max(round(expected), 1)
    return int(near[np.argmax(pauses[near] - distances[near] / 2)]) + 1
