"""Text to speech on a Wyoming server."""

import logging
import threading
import time
from collections.abc import Callable, Iterator

import numpy as np

from voiced.errors import VoicedError
from voiced.pcm import Samples, Sound
from voiced.tts.alignment import split_at_words
from voiced.tts.base import IncrementalTTS, SynthesisStream
from voiced.tts.words import Chunk
from voiced.wyoming_client import WyomingClient

log = logging.getLogger(__name__)

WARM_UP_S = 3.0  # the longest that start-up waits; the server goes on loading
_LETTER_S = 0.07  # the server tells neither where words fall nor how much audio is to come
_SAMPLE_RATES = range(4000, 192_001)


class WyomingTTS(IncrementalTTS):
    """Without a `voice` the server chooses one. The protocol has no speaking rate."""

    def __init__(self, url: str, voice: str | None) -> None:
        self._client = WyomingClient(url, "speak.url")
        self._voice = voice

    def warm_up(self) -> None:
        """Has the server load the voice, if the server is running."""
        deadline = time.monotonic() + WARM_UP_S
        try:
            list(self.request("1.", lambda: time.monotonic() > deadline))
        except VoicedError as error:
            log.info("The voice is not ready yet. %s", error)

    def stream(self) -> SynthesisStream:
        return _WyomingStream(self)

    def request(self, text: str, cancelled: Callable[[], bool]) -> Iterator[tuple[Samples, int]]:
        """Yields mono samples and their sample rate, as the server sends them."""
        from wyoming.audio import AudioChunk, AudioChunkConverter, AudioStop
        from wyoming.tts import Synthesize, SynthesizeVoice

        request = Synthesize(text, SynthesizeVoice(self._voice) if self._voice else None)
        converter = AudioChunkConverter(width=2)  # its own downmix adds channels, and clips
        with self._client.request([request], cancelled) as events:
            for event in events:
                if AudioStop.is_type(event.type):
                    return
                if AudioChunk.is_type(event.type):
                    audio = converter.convert(AudioChunk.from_event(event))
                    if audio.rate not in _SAMPLE_RATES:
                        raise ValueError(audio.rate)
                    frames = np.frombuffer(audio.audio, "<i2").reshape(-1, audio.channels)
                    yield frames.mean(axis=1, dtype=np.float32) / np.float32(32768), audio.rate


class _WyomingStream(SynthesisStream):
    def __init__(self, tts: WyomingTTS) -> None:
        self._tts = tts
        self._cancelled = threading.Event()
        self._failure: VoicedError | None = None

    def synthesize(self, chunk: Chunk, rate: float) -> Iterator[list[Sound]]:
        if self._failure:  # one time-out for a reply, not one for each chunk
            raise self._failure
        ends_s = np.cumsum([word.size for word in chunk.words]) * _LETTER_S
        sample_rate = 0
        try:
            for samples, sample_rate in self._tts.request(chunk.text, self._cancelled.is_set):
                ends = (ends_s * sample_rate).astype(int)
                yield split_at_words(samples, sample_rate, chunk.words, ends)
                ends_s -= len(samples) / sample_rate
        except VoicedError as error:
            self._failure = error
            raise
        if sample_rate:
            yield [Sound(np.zeros(0, np.float32), sample_rate, chunk.words[-1].end)]

    def cancel(self) -> None:
        self._cancelled.set()
