"""The speech service: speaks a text while it arrives."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing

from wyoming.audio import AudioChunk, AudioStart, AudioStop

from voiced.audio.convert import Resampler
from voiced.config.sections.speak import SpeakSettings
from voiced.pcm import Samples, as_pcm16
from voiced.server.wyoming.channel import Channel
from voiced.server.wyoming.messages import check_length
from voiced.tts.pipeline import LONGEST_LEAD_S
from voiced.tts.streaming import StreamingTTS

RATE = 24_000


class Speech:
    """One text. `add` and `stop` take the client's events while `send` runs."""

    def __init__(self, tts: StreamingTTS, settings: SpeakSettings, language: str | None) -> None:
        self._tts = tts
        self._settings = settings
        self._language = language
        self._texts: asyncio.Queue[str | None] = asyncio.Queue()
        self._characters = 0

    def add(self, text: str) -> None:
        self._characters += len(text)
        check_length(self._characters)
        if text:
            self._texts.put_nowait(text)

    def stop(self) -> None:
        self._texts.put_nowait(None)

    async def send(self, channel: Channel) -> None:
        now = asyncio.get_running_loop().time
        sent_s, played_at = 0.0, now()

        def played_s() -> float:
            return sent_s - min(max(played_at - now(), 0), LONGEST_LEAD_S / 2)

        async def send(samples: Samples) -> None:
            if len(samples):
                await channel.send(AudioChunk(RATE, 2, 1, as_pcm16(samples)))

        await channel.send(AudioStart(RATE, 2, 1))
        resample = Resampler(RATE, RATE)
        sounds = self._tts.speak(
            self._read(),
            played_s,
            language=self._language,
            rate=self._settings.rate,
            volume=self._settings.volume,
        )
        async with aclosing(sounds):
            async for sound in sounds:
                if sound.rate != resample.from_rate:
                    await send(resample.flush())
                    resample = Resampler(sound.rate, RATE)
                sent_s += len(sound.samples) / sound.rate
                played_at = max(played_at, now()) + len(sound.samples) / sound.rate
                await send(resample(sound.samples))
        await send(resample.flush())
        await channel.send(AudioStop())

    async def _read(self) -> AsyncIterator[str]:
        while text := await self._texts.get():
            yield text
