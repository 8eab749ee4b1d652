"""Transcribes a recording of any length, with memory that does not grow with it."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from faster_whisper.vad import get_vad_model

from voiced.pcm import RATE, Samples, normalised
from voiced.stt.base import STT, STTHints
from voiced.stt.segments import LONGEST_SEGMENT_S, join_text, quietest_point

# All in samples.
_WINDOW = 512  # Silero's
_MARGIN = round(0.6 * RATE)
_PAUSE = round(0.45 * RATE)
_LONGEST_UNSPLIT = 10 * RATE


async def transcribe(stt: STT, blocks: Iterable[Samples]) -> str:
    text = ""
    for segment in _segments(blocks):
        for phrase in _phrases(segment):
            transcription = await stt.transcribe(phrase, STTHints())
            text = join_text(text, transcription.text)
    return text


def _segments(blocks: Iterable[Samples]) -> Iterator[Samples]:
    longest = LONGEST_SEGMENT_S * RATE
    pending: Samples = np.zeros(0, np.float32)
    for block in blocks:
        pending = np.concatenate([pending, block])
        while len(pending) > longest:
            start = longest // 2
            segment, pending = np.split(pending, [start + quietest_point(pending[start:longest])])
            yield segment
    yield pending


def _phrases(samples: Samples) -> Iterator[Samples]:
    """The speech, with a margin. Long speech is split at pauses, or Whisper skips sentences."""
    padded = np.pad(normalised(samples), (0, _WINDOW - len(samples) % _WINDOW))
    spoken = np.flatnonzero(get_vad_model()(padded).ravel() > 0.5) * _WINDOW
    if not len(spoken):
        return
    runs = [spoken]
    if spoken[-1] - spoken[0] > _LONGEST_UNSPLIT:
        runs = np.split(spoken, np.flatnonzero(np.diff(spoken) > _PAUSE) + 1)
    cuts = [0, *((one[-1] + other[0]) // 2 for one, other in pairwise(runs)), len(samples)]
    for run, (start, end) in zip(runs, pairwise(cuts), strict=True):
        yield samples[max(run[0] - _MARGIN, start) : min(run[-1] + _MARGIN, end)]
