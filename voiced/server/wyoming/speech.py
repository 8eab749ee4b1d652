"""The speech service: speaks a text while it arrives."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing

from wyoming.audio import AudioChunk, AudioStart, AudioStop

from voiced.pcm import as_pcm16
from voiced.server.sessions import RemoteSessions
from voiced.server.synthesis import RATE, synthesised
from voiced.server.wyoming.channel import Channel
from voiced.server.wyoming.messages import check_length


class Speech:
    """One text. `add` and `stop` take the client's events while `send` runs."""

    def __init__(self, sessions: RemoteSessions, language: str | None) -> None:
        self._sessions = sessions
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
        await channel.send(AudioStart(RATE, width=2, channels=1))
        blocks = synthesised(self._sessions, self._read(), language=self._language)
        async with aclosing(blocks):
            async for samples in blocks:
                if len(samples):
                    await channel.send(AudioChunk(RATE, 2, 1, as_pcm16(samples)))
        await channel.send(AudioStop())

    async def _read(self) -> AsyncIterator[str]:
        while text := await self._texts.get():
            yield text
