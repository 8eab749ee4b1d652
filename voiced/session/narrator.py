"""A streaming TTS with one conversation's speaking rate and volume."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from typing import Self

from voiced.config.sections.speak import SpeakSettings
from voiced.config.sections.speed import SpeedSettings
from voiced.pcm import Sound
from voiced.tts.streaming import StreamingTTS


class Narrator:
    def __init__(
        self, settings: SpeakSettings, speed: SpeedSettings, languages: Sequence[str]
    ) -> None:
        self.rate = settings.rate
        self.volume = settings.volume
        self._tts = StreamingTTS(settings, speed, languages)

    async def __aenter__(self) -> Self:
        await self._tts.__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._tts.__aexit__()

    def speak(
        self, tokens: AsyncIterator[str], played_s: Callable[[], float], language: str | None = None
    ) -> AsyncGenerator[Sound]:
        return self._tts.speak(
            tokens, played_s, language=language, rate=self.rate, volume=self.volume
        )
