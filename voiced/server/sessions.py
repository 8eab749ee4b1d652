"""The sessions of remote clients: how many there may be, and what they get of the user's."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from voiced.audio.base import AudioInput, AudioOutput
from voiced.engine import Engine
from voiced.errors import VoicedError
from voiced.session.session import Session


class BusyError(VoicedError):
    """A limit has been reached, and a later try may succeed."""


class RemoteSessions:
    """Every protocol opens its sessions here, so that they share one limit."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.settings = engine.settings
        self.count = 0

    @asynccontextmanager
    async def open(
        self, *, audio_in: AudioInput | None, audio_out: AudioOutput | None, **arguments: Any
    ) -> AsyncIterator[Session]:
        """An entered session; `arguments` go to `Session`. Raises `BusyError` past the limit."""
        limit = self.settings.server.max_sessions
        if self.count >= limit:
            raise BusyError(
                f"All {limit} sessions are in use; try again later, or raise server.max_sessions."
            )
        self.count += 1
        try:
            session = Session(self.engine, audio_in=audio_in, audio_out=audio_out, **arguments)
            async with session:
                yield session
        finally:
            self.count -= 1
