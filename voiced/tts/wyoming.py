"""Text to speech on a Wyoming server."""

import asyncio
import logging
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from typing import TYPE_CHECKING

import numpy as np

from voiced.errors import VoicedError
from voiced.pcm import Samples, Sound
from voiced.tts.alignment import split_at_words
from voiced.tts.base import IncrementalTTS, SynthesisStream
from voiced.tts.words import Chunk
from voiced.wyoming_client import WyomingClient

if TYPE_CHECKING:
    from wyoming.event import Event

log = logging.getLogger(__name__)

WARM_UP_S = 3.0  # the longest that start-up waits; the server goes on loading
_LETTER_S = 0.07  # the server tells neither where words fall nor how much audio is to come
_POLL_S = 0.05  # how soon a cancelled request frees the TTS thread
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
        """Yields mono samples and their sample rate, as the server sends them.

        The TTS thread has no event loop, so the request runs on a thread of its own.
        """
        pieces: queue.SimpleQueue[tuple[Samples, int] | None] = queue.SimpleQueue()
        loop = asyncio.new_event_loop()
        receiving = loop.create_task(self._receive(text, pieces.put))
        receiving.add_done_callback(lambda _: pieces.put(None))
        threading.Thread(target=_run_and_close, args=(receiving,), daemon=True).start()
        try:
            while not cancelled():
                try:
                    piece = pieces.get(timeout=_POLL_S)
                except queue.Empty:
                    continue
                if piece is None:
                    receiving.result()
                    return
                yield piece
            raise self._client.timed_out()
        finally:
            with suppress(RuntimeError):  # the loop is closed, so the request has ended
                loop.call_soon_threadsafe(receiving.cancel)

    async def _receive(self, text: str, deliver: Callable[[tuple[Samples, int]], None]) -> None:
        from wyoming.audio import AudioChunk, AudioChunkConverter, AudioStop
        from wyoming.tts import Synthesize, SynthesizeVoice

        converter = AudioChunkConverter(width=2)  # its own downmix adds channels, and clips

        def handle(event: Event) -> bool | None:
            if AudioChunk.is_type(event.type):
                audio = converter.convert(AudioChunk.from_event(event))
                if audio.rate not in _SAMPLE_RATES:
                    raise ValueError(audio.rate)
                frames = np.frombuffer(audio.audio, "<i2").reshape(-1, audio.channels)
                deliver((frames.mean(axis=1, dtype=np.float32) / np.float32(32768), audio.rate))
            return True if AudioStop.is_type(event.type) else None

        request = Synthesize(text, SynthesizeVoice(self._voice) if self._voice else None)
        await self._client.request([request], handle)


def _run_and_close(task: asyncio.Task[None]) -> None:
    with closing(task.get_loop()) as loop:
        loop.run_until_complete(asyncio.gather(task, return_exceptions=True))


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
