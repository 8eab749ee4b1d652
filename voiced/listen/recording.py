"""Transcribes a recording of any length, with memory that does not grow with it."""

from collections.abc import Iterable, Iterator

import numpy as np
from faster_whisper.vad import get_vad_model

from voiced.listen.ports import NOTHING, Recogniser
from voiced.listen.transcript import LONGEST_STRETCH_S, quietest_point
from voiced.pcm import RATE, Samples, normalised

_WINDOW = 512  # Silero's
_MARGIN = RATE * 6 // 10


async def transcribe(recogniser: Recogniser, blocks: Iterable[Samples]) -> str:
    texts, before = [], NOTHING
    for stretch in _stretches(blocks):
        if len(speech := _speech(stretch)):
            heard = await recogniser.recognise(speech, before, NOTHING, hurried=False)
            texts.append(heard.text)
            before = heard
    return "".join(texts).strip()


def _stretches(blocks: Iterable[Samples]) -> Iterator[Samples]:
    longest = LONGEST_STRETCH_S * RATE
    pending: Samples = np.zeros(0, np.float32)
    for block in blocks:
        pending = np.concatenate([pending, block])
        while len(pending) > longest:
            start = longest // 2
            stretch, pending = np.split(pending, [start + quietest_point(pending[start:longest])])
            yield stretch
    yield pending


def _speech(samples: Samples) -> Samples:
    """From just before the first word to just after the last; empty if there is none."""
    padded = np.pad(normalised(samples), (0, _WINDOW - len(samples) % _WINDOW))
    spoken = np.flatnonzero(get_vad_model()(padded).ravel() > 0.5) * _WINDOW
    return (
        samples[max(spoken[0] - _MARGIN, 0) : spoken[-1] + _MARGIN] if len(spoken) else samples[:0]
    )
