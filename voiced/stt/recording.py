"""Transcribes a recording of any length, with memory that does not grow with it."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from faster_whisper.vad import get_vad_model

from voiced.pcm import RATE, Samples, normalised
from voiced.stt.base import STT, STTHints
from voiced.stt.segments import LONGEST_SEGMENT_S, join_text, quietest_point

_WINDOW = 512  # Silero's
_MARGIN = RATE * 6 // 10
_PAUSE = RATE * 45 // 100
_WHOLE = 10 * RATE


async def transcribe(stt: STT, blocks: Iterable[Samples]) -> str:
    text = ""
    for stretch in _stretches(blocks):
        for phrase in _phrases(stretch):
            transcription = await stt.transcribe(phrase, STTHints())
            text = join_text(text, transcription.text)
    return text


def _stretches(blocks: Iterable[Samples]) -> Iterator[Samples]:
    longest = LONGEST_SEGMENT_S * RATE
    pending: Samples = np.zeros(0, np.float32)
    for block in blocks:
        pending = np.concatenate([pending, block])
        while len(pending) > longest:
            start = longest // 2
            stretch, pending = np.split(pending, [start + quietest_point(pending[start:longest])])
            yield stretch
    yield pending


def _phrases(samples: Samples) -> Iterator[Samples]:
    """The speech, with a margin. Whisper skips sentences in a long stretch, so pauses split one."""
    padded = np.pad(normalised(samples), (0, _WINDOW - len(samples) % _WINDOW))
    spoken = np.flatnonzero(get_vad_model()(padded).ravel() > 0.5) * _WINDOW
    if not len(spoken):
        return
    is_long = spoken[-1] - spoken[0] > _WHOLE
    runs = np.split(spoken, np.flatnonzero(is_long & (np.diff(spoken) > _PAUSE)) + 1)
    cuts = [0, *((one[-1] + other[0]) // 2 for one, other in pairwise(runs)), len(samples)]
    for run, (start, end) in zip(runs, pairwise(cuts), strict=True):
        yield samples[max(run[0] - _MARGIN, start) : min(run[-1] + _MARGIN, end)]
