"""A client's socket: events in and out, within the limits on size and time."""

import asyncio
import json
from contextlib import suppress
from typing import cast

from wyoming.error import Error
from wyoming.event import Event, Eventable, async_read_event, async_write_event

from voiced.config.sections.server import ServerSettings
from voiced.server.wyoming.messages import RefusalError

MAX_JSON = 256 * 1024  # bytes in an event's header, and again in its data
_LINGER_S = 1.0


class Channel:
    """Raises `ConnectionError` once the client has gone, or has stopped reading."""

    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, settings: ServerSettings
    ) -> None:
        self._reader = reader
        self._writer = writer
        self._max_message_mb = settings.max_message_mb
        self._stall_s = settings.stall_timeout_s

    async def read(self) -> Event:
        limited = _LimitedReader(self._reader, self._max_message_mb)
        try:
            event = await async_read_event(cast(asyncio.StreamReader, limited))
        except (OSError, asyncio.IncompleteReadError) as error:
            raise ConnectionError from error
        except AttributeError, KeyError, OverflowError, RecursionError, TypeError:
            event = None  # JSON, but not in the shape that the library assumes
        if not (event and isinstance(event.type, str)):
            raise RefusalError("invalid-event", "That is not a Wyoming event; check the client.")
        return event

    async def send(self, *events: Eventable) -> None:
        try:
            async with asyncio.timeout(self._stall_s):
                for event in events:
                    await async_write_event(event.event(), self._writer)
        except OSError as error:
            raise ConnectionError from error

    async def refuse(self, code: str, text: str) -> None:
        """Send a last event. Closing with unread input would reset the socket, and lose it."""
        with suppress(OSError):
            async with asyncio.timeout(_LINGER_S):
                await self.send(Error(text, code))
                self._writer.write_eof()
                while await self._reader.read(MAX_JSON):
                    pass

    def close(self) -> None:
        """Unlike the writer's `close`, this does not wait for a client that has stopped reading."""
        self._writer.transport.abort()


class _LimitedReader:
    """What `async_read_event` uses of a reader, for one event. It would read any length."""

    def __init__(self, reader: asyncio.StreamReader, max_message_mb: float) -> None:
        self._reader = reader
        self._max_message_mb = max_message_mb
        self._has_data = False

    async def readline(self) -> bytes:
        try:
            line = await self._reader.readuntil()
        except asyncio.LimitOverrunError:
            raise _too_much_json() from None
        self._has_data = _announces_data(line)
        return line

    async def readexactly(self, size: int) -> bytes:
        """Gives the data, if there is any, and then the payload."""
        is_data, self._has_data = self._has_data, False
        if is_data and size > MAX_JSON:
            raise _too_much_json()
        if size > self._max_message_mb * 1e6:
            raise RefusalError(
                "too-large",
                f"The payload is over {self._max_message_mb:g} MB; send smaller chunks, or raise "
                "server.max_message_mb.",
            )
        return await self._reader.readexactly(size)


def _announces_data(header: bytes) -> bool:
    return bool((json.loads(header).get("data_length") or 0) > 0)


def _too_much_json() -> RefusalError:
    return RefusalError(
        "too-large", f"The event has over {MAX_JSON // 1024} KiB of JSON; send less at a time."
    )
