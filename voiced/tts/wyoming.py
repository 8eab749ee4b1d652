"""A voice on a Wyoming server."""

import logging
import time
from collections.abc import Callable, Iterator

import numpy as np

from voiced.errors import VoicedError
from voiced.pcm import Samples, Sound
from voiced.tts.base import Piece, Take, split_at_words
from voiced.tts.words import Chunk, written
from voiced.wyoming_client import WyomingClient

log = logging.getLogger(__name__)

WARM_S = 3.0  # the longest that start-up waits; the server goes on loading
_LETTER_S = 0.07  # the server tells neither where words fall nor how much sound is to come
_RATES = range(4000, 192_001)


class WyomingTTS:
    """`name` None is the server's own choice. The protocol has no speaking pace."""

    joins = False

    def __init__(self, url: str, name: str | None) -> None:
        self._server, self._name = WyomingClient(url, "speak.url"), name
        self._failed: tuple[Take, VoicedError] | None = None

    def warm(self) -> None:
        """Has the server load the voice, if it is there."""
        deadline = time.monotonic() + WARM_S
        try:
            list(self._sounds("1.", lambda: time.monotonic() > deadline))
        except VoicedError as error:
            log.info("The voice is not ready yet. %s", error)

    def render(self, chunk: Chunk, rate: float, take: Take) -> Iterator[Piece]:
        if self._failed and self._failed[0] is take:  # one time-out for a reply, not for each chunk
            raise self._failed[1]
        ends_s = np.cumsum([word.size for word in chunk.words]) * _LETTER_S
        hertz = 0
        try:
            for samples, hertz in self._sounds(
                written(chunk.words), lambda: bool(take.options.terminate)
            ):
                yield split_at_words(samples, hertz, chunk.words, (ends_s * hertz).astype(int))
                ends_s -= len(samples) / hertz
        except VoicedError as error:
            self._failed = take, error
            raise
        if hertz:
            yield [Sound(np.zeros(0, np.float32), hertz, chunk.words[-1].end)]

    def _sounds(self, text: str, unwanted: Callable[[], bool]) -> Iterator[tuple[Samples, int]]:
        from wyoming.audio import AudioChunk, AudioChunkConverter, AudioStop
        from wyoming.tts import Synthesize, SynthesizeVoice

        request = Synthesize(text, SynthesizeVoice(self._name) if self._name else None)
        converter = AudioChunkConverter(width=2)  # its own downmix adds channels, and clips
        with self._server.request([request], unwanted) as events:
            for event in events:
                if AudioStop.is_type(event.type):
                    return
                if AudioChunk.is_type(event.type):
                    sound = converter.convert(AudioChunk.from_event(event))
                    if sound.rate not in _RATES:
                        raise ValueError(sound.rate)
                    frames = np.frombuffer(sound.audio, "<i2").reshape(-1, sound.channels)
                    yield frames.mean(axis=1, dtype=np.float32) / np.float32(32768), sound.rate
