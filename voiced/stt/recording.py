"""Transcribes a recording of any length, with memory that does not grow with it."""

import asyncio
import logging
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from faster_whisper.vad import get_vad_model
from numpy.typing import NDArray

from voiced.pcm import RATE, Samples, normalised
from voiced.stt.base import STT, STTHints
from voiced.stt.segments import LONGEST_SEGMENT_S, quietest_point
from voiced.stt.timing import TimedText, timed
from voiced.stt.transcript_formats import as_line

log = logging.getLogger(__name__)

# All in samples.
_WINDOW = 512  # Silero's
_MARGIN = round(0.6 * RATE)
_FAINT_REACH = RATE  # in noise, the VAD is unsure of the first and last words
_FAINT_MARGIN = round(0.3 * RATE)
_PAUSE = round(0.45 * RATE)
_LONGEST_UNSPLIT = 10 * RATE
_TELLS_LANGUAGE = 2 * RATE  # with less speech, Whisper often mistakes it

# Its audio, and the first sample of each of its windows that holds speech.
_Phrase = tuple[Samples, NDArray[np.intp]]


async def transcribe(stt: STT, blocks: Iterable[Samples]) -> str:
    return as_line(await transcribe_timed(stt, blocks))


async def transcribe_timed(
    stt: STT, blocks: Iterable[Samples], language: str = ""
) -> list[TimedText]:
    """Without a `language`, the STT chooses one for each phrase."""
    parts: list[TimedText] = []
    phrases = _all_phrases(blocks)
    last_language = ""
    has_foreign = False
    # Decoding and the VAD run on a thread, since the event loop may have others to serve.
    while phrase := await asyncio.to_thread(next, phrases, None):
        samples, spoken = phrase
        is_short = len(spoken) * _WINDOW < _TELLS_LANGUAGE
        hint = language or (last_language if is_short else "")
        heard = await stt.transcribe(samples, STTHints(language=hint))
        last_language = last_language if is_short else heard.language
        parts += timed(heard.text, heard.language, spoken / RATE, _WINDOW / RATE)
        has_foreign |= heard.is_foreign
    if has_foreign:
        log.warning(
            "A recording sounded like another language; set listen.language, or use "
            "`voiced transcribe --language auto`."
        )
    return parts


def _all_phrases(blocks: Iterable[Samples]) -> Iterator[_Phrase]:
    offset = 0
    for segment in _segments(blocks):
        for samples, spoken in _phrases(segment):
            yield samples, offset + spoken
        offset += len(segment)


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


def _phrases(samples: Samples) -> Iterator[_Phrase]:
    """The speech, with a margin. Long speech is split at pauses, or Whisper skips sentences."""
    padded = np.pad(normalised(samples), (0, _WINDOW - len(samples) % _WINDOW))
    chances = get_vad_model()(padded).ravel()
    spoken, faint = (np.flatnonzero(chances > least) * _WINDOW for least in (0.5, 0.2))
    if not len(spoken):
        return
    runs = [spoken]
    if spoken[-1] - spoken[0] > _LONGEST_UNSPLIT:
        runs = np.split(spoken, np.flatnonzero(np.diff(spoken) > _PAUSE) + 1)
    cuts = [0, *(int(one[-1] + other[0]) // 2 for one, other in pairwise(runs)), len(samples)]
    for run, (start, end) in zip(runs, pairwise(cuts), strict=True):
        near = faint[(faint >= run[0] - _FAINT_REACH) & (faint <= run[-1] + _FAINT_REACH)]
        first = min(run[0] - _MARGIN, near[0] - _FAINT_MARGIN)
        last = max(run[-1] + _MARGIN, near[-1] + _FAINT_MARGIN)
        yield samples[max(first, start) : min(last, end)], run
