"""Speaks replies while they are being written."""

import asyncio
import copy
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from dataclasses import replace
from typing import Self

import numpy as np

from voiced.config.sections.speak import SpeakSettings
from voiced.config.sections.speed import SpeedSettings
from voiced.pcm import Sound
from voiced.tts.base import TTS
from voiced.tts.chunker import Chunker
from voiced.tts.normalize.normalizer import rules_for
from voiced.tts.pipeline import ReplyPipeline
from voiced.tts.scheduler import ChunkScheduler
from voiced.tts.voices import VoiceRegistry

# How English replies commonly begin, up to the next word's first letter.
_OPENINGS = (
    *("The b", "The e", "A b", "To b", "I b", "I'm b", "It b", "It's b"),
    *("That b", "That's b", "There b", "You b", "Yes, b", "No, b", "Sure, b"),
)


class StreamingTTS:
    """Turns streams of tokens into audio, for any number of sessions, on one thread.

    Entering it loads the configured voices, and leaving it ends the thread. If `tts` is given,
    it speaks every language and no voice is loaded.
    """

    def __init__(
        self,
        settings: SpeakSettings,
        speed: SpeedSettings,
        languages: Sequence[str],
        *,
        tts: TTS | None = None,
    ) -> None:
        self._settings = settings
        self._languages = languages
        self._voices = VoiceRegistry(settings, languages, speed.stream_voice, override=tts)
        self._scheduler = ChunkScheduler()
        self._thread = ThreadPoolExecutor(1, "tts")
        self._unprepared_openings = iter(_OPENINGS)  # so that only the first session does the work

    async def __aenter__(self) -> Self:
        try:
            await asyncio.get_running_loop().run_in_executor(self._thread, self._load)
        except BaseException:
            self._thread.shutdown(wait=False)  # a cancelled load may be in a long download
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self._thread.shutdown, cancel_futures=True)

    async def speak(
        self,
        tokens: AsyncIterator[str],
        played_s: Callable[[], float],
        *,
        language: str | None,
        rate: float,
        volume: float,
    ) -> AsyncGenerator[Sound]:
        """Yields the reply's audio, a little ahead of `played_s`, the seconds played so far.

        `language` is the one that the user spoke, if known. Cancelling or closing the generator
        stops the synthesis, and stops reading `tokens`.

        If `tokens` raises `TruncatedTextError`, the speech ends normally, after the last whole
        sentence. An unfinished sentence is spoken only if it has been begun or is the only one.
        The largest `Sound.text_end` then tells how much of the text was kept.
        """
        # Each reply measures on its own copy, so that a slow LLM does not delay another session.
        scheduler = copy.copy(self._scheduler)
        pipeline = ReplyPipeline(
            self._chunker(language), self._voices, scheduler, self._thread, played_s, rate
        )
        try:
            async with aclosing(pipeline.run(tokens)) as pieces:
                async for piece in pieces:
                    for sound in piece:
                        yield replace(sound, samples=np.clip(sound.samples * volume, -1, 1))
        finally:
            self._scheduler = scheduler

    def prepare_openings(self) -> None:
        """Synthesises the commonest first words in the background, for a voice that keeps them."""
        voice = self._voices.get("en")
        for text in self._unprepared_openings if voice.keeps_openings else ():
            chunker = self._chunker("en")
            chunker.feed(text)
            if chunk := chunker.cut(at_least=0):
                self._thread.submit(list, voice.stream().synthesize(chunk, self._settings.rate))

    def _chunker(self, language: str | None) -> Chunker:
        return Chunker(self._settings, [language or self._languages[0], *self._languages])

    def _load(self) -> None:
        for language in self._voices.load():
            rules_for(language)
        self._chunker(None)  # compiles the pronunciation list
