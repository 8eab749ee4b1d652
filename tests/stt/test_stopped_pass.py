"""What a stopped pass had decoded is the next one's draft."""

import asyncio

import numpy as np
import pytest

from voiced.stt.base import STT
from voiced.stt.whisper.stream import WhisperStream, WhisperTranscription, tokens_of

SAMPLES = np.zeros(16000, np.float32)


class Passes(STT):
    """Gives these tokens in turn, and never finishes the second pass."""

    def __init__(self, *passes):
        self.passes = list(passes)
        self.drafts = []

    async def transcribe(self, samples, hints):
        self.drafts.append(tokens_of(hints.draft))
        hints.progress.extend(self.passes.pop(0))
        if len(self.drafts) == 2:
            await asyncio.Future()
        return WhisperTranscription("words", tokens=tuple(hints.progress))


@pytest.mark.parametrize(("stopped", "draft"), [((1, 2, 5), (1, 2, 5)), ((1,), (1, 3))])
async def test_the_longer_draft_is_kept(stopped, draft):
    stt = Passes((1, 3), stopped, (1, 2, 5, 6))
    stream = WhisperStream(stt)
    await stream.transcribe(SAMPLES, interim=True)
    running = asyncio.create_task(stream.transcribe(SAMPLES, interim=True))
    await asyncio.sleep(0)
    running.cancel()
    await asyncio.create_task(stream.transcribe(SAMPLES, interim=False))
    assert stt.drafts == [(), (1, 3), draft]
