"""Speaks a reply while it is being written."""

import asyncio
import contextlib
import math
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import numpy as np

from voiced.config.speak import SpeakSettings
from voiced.config.speed import SpeedSettings
from voiced.pcm import RATE, Samples, Sound
from voiced.speak.cast import load_voices
from voiced.speak.chunker import LONGEST_SIZE, Chunker
from voiced.speak.espeak import EspeakVoice
from voiced.speak.pace import Pace
from voiced.speak.pauses import Pauses
from voiced.speak.script import Script
from voiced.speak.voice import Take, Voice
from voiced.speak.words import Chunk, Word, size

LONGEST_LEAD_S = 2.0  # no further piece is started beyond this
_SHORTEST_WAIT_S = 0.01


class Narrator:
    """Holds the voices. Enter it to load them; `rate` and `volume` may change at any time."""

    def __init__(
        self, settings: SpeakSettings, speed: SpeedSettings, languages: Sequence[str]
    ) -> None:
        self.rate = settings.rate
        self.volume = settings.volume
        self._settings = settings
        self._stream = speed.stream_voice
        self._languages = list(languages)
        self._voices: dict[str, Voice] = {}
        self._pace = Pace()
        self._thread = ThreadPoolExecutor(1, "voice")

    async def __aenter__(self) -> Self:
        await asyncio.to_thread(self._load)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def speak(
        self,
        tokens: AsyncIterator[str],
        played_s: Callable[[], float],
        language: str | None = None,
    ) -> AsyncGenerator[Sound]:
        """The reply's sound, a little ahead of `played_s`. `language` is what the user spoke."""
        chunker = Chunker(self._settings, [language or self._languages[0], *self._languages])
        reply = _Reply(played_s)
        reading = asyncio.create_task(self._read(tokens, chunker.script, reply))
        try:
            while chunk := await self._next_chunk(chunker, reply, reading):
                async with contextlib.aclosing(self._render(chunk, reply)) as sounds:
                    async for sound in sounds:
                        yield sound
            await reading
        finally:
            reply.take.abandon()
            reading.cancel()
            await asyncio.gather(reading, return_exceptions=True)

    def _load(self) -> None:
        self._voices = load_voices(self._settings, self._languages, self._stream)
        for language, voice in self._voices.items():
            list(voice.render(Chunk([Word("1", 0, language, ".")]), self.rate, Take()))

    def _voice(self, language: str) -> Voice:
        return self._voices.get(language) or EspeakVoice()

    async def _read(self, tokens: AsyncIterator[str], script: Script, reply: "_Reply") -> None:
        clock = asyncio.get_running_loop().time
        previous = None
        try:
            async for token in tokens:
                if previous is not None:
                    self._pace.note_token(clock() - previous)
                previous = clock()
                script.scanner.feed(token)
                reply.news.set()
            script.scanner.closed = True
        finally:
            reply.news.set()

    async def _next_chunk(
        self, chunker: Chunker, reply: "_Reply", reading: asyncio.Task[None]
    ) -> Chunk | None:
        """Waits for a whole sentence, or for the last moment to go on with a part of one."""
        while True:
            reply.news.clear()
            words, lead_s = chunker.waiting, reply.lead_s
            slack_s = self._pace.slack_s(lead_s, size(words))
            at_least = math.inf
            if reading.done():
                at_least = 0
            elif words and slack_s <= 0:
                joins = self._voice(words[0].language).joins
                at_least = self._pace.at_least(lead_s) if joins else LONGEST_SIZE
            chunk = chunker.cut(at_least, self._pace.at_most(lead_s))
            if chunk or reading.done():
                return chunk
            with contextlib.suppress(TimeoutError):
                patience_s = max(slack_s, _SHORTEST_WAIT_S) if words and slack_s > 0 else None
                async with asyncio.timeout(patience_s):
                    await reply.news.wait()

    async def _render(self, chunk: Chunk, reply: "_Reply") -> AsyncGenerator[Sound]:
        loop = asyncio.get_running_loop()
        if chunk.pause_s == 0 or chunk.words[0].text:
            if not chunk.before or chunk.before[-1].mark:
                reply.take.seam = None
            pieces = self._voice(chunk.language).render(chunk, self.rate, reply.take)
            first = True
            while True:
                while (excess_s := reply.lead_s - LONGEST_LEAD_S) > 0:  # noqa: ASYNC110
                    await asyncio.sleep(excess_s + _SHORTEST_WAIT_S)
                began = loop.time()
                piece = await loop.run_in_executor(self._thread, next, pieces, None)
                if piece is None:
                    break
                if first:
                    self._pace.note_synthesis(size(chunk.words), loop.time() - began)
                    first = False
                for sound in piece:
                    samples = reply.pauses.shorten(sound.samples, sound.rate)
                    if len(samples):
                        samples = np.clip(samples * self.volume, -1, 1)
                        yield reply.add(samples, sound.rate, sound.text_end)
        silence = reply.pauses.fill(chunk.pause_s, reply.rate)
        if len(silence):
            yield reply.add(silence, reply.rate, chunk.words[-1].end)


class _Reply:
    def __init__(self, played_s: Callable[[], float]) -> None:
        self.take = Take()
        self.pauses = Pauses()
        self.news = asyncio.Event()
        self.rate = RATE
        self._played_s = played_s
        self._yielded_s = 0.0
        self._text_end = 0

    @property
    def lead_s(self) -> float:
        return self._yielded_s - self._played_s()

    def add(self, samples: Samples, rate: int, text_end: int) -> Sound:
        self.rate = rate
        self._yielded_s += len(samples) / rate
        self._text_end = max(self._text_end, text_end)
        return Sound(samples, rate, self._text_end)
