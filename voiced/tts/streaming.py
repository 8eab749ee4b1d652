"""Speaks replies while they are being written."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from dataclasses import replace
from typing import Self

import numpy as np

from voiced.config.sections.speak import SpeakSettings
from voiced.config.sections.speed import SpeedSettings
from voiced.pcm import Sound
from voiced.tts.chunker import Chunker
from voiced.tts.normalize.normalizer import readings
from voiced.tts.pipeline import ReplyPipeline
from voiced.tts.scheduler import ChunkScheduler
from voiced.tts.voices import VoiceRegistry


class Narrator:
    """Holds the voices. Enter it to load them; `rate` and `volume` may change at any time."""

    def __init__(
        self, settings: SpeakSettings, speed: SpeedSettings, languages: Sequence[str]
    ) -> None:
        self.rate = settings.rate
        self.volume = settings.volume
        self._settings = settings
        self._languages = languages
        self._cast = VoiceRegistry(settings, languages, speed.stream_voice)
        self._pace = ChunkScheduler()
        self._thread = ThreadPoolExecutor(1, "voice")

    async def __aenter__(self) -> Self:
        await asyncio.get_running_loop().run_in_executor(self._thread, self._load)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def speak(
        self,
        tokens: AsyncIterator[str],
        played_s: Callable[[], float],
        language: str | None = None,
    ) -> AsyncGenerator[Sound]:
        """The reply's sound, a little ahead of `played_s`. `language` is what the user spoke.

        Cancelling or closing it stops the voice at once, and stops reading `tokens`.
        """
        chunker = self._chunker(language)
        reply = ReplyPipeline(
            chunker, self._cast, self._pace, self._thread, played_s, lambda: self.rate
        )
        async with aclosing(reply.pieces(tokens)) as pieces:
            async for piece in pieces:
                for sound in piece:
                    yield replace(sound, samples=np.clip(sound.samples * self.volume, -1, 1))

    def _chunker(self, language: str | None) -> Chunker:
        return Chunker(self._settings, [language or self._languages[0], *self._languages])

    def _load(self) -> None:
        for language in self._cast.load():
            readings(language)
        self._chunker(None)  # compiles the pronunciation list
