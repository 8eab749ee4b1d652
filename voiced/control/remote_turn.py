"""A turn in the daemon, from the client's end."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress

from voiced import events
from voiced.control import client
from voiced.control.address import LostDaemonError, NoDaemonError
from voiced.events import Event, TurnEnded

CHECK_AFTER_S = 3.0
_LONGEST_LINE = 16 * 2**20


class RemoteTurn:
    """As much of `TurnHandle` as a command needs."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader = reader

    async def events(self) -> AsyncIterator[Event]:
        while True:
            try:
                fields = client.decode(await self._read_line())
            except ConnectionError:
                raise LostDaemonError from None
            event: Event = getattr(events, fields.pop("event"))(**fields)
            yield event
            if isinstance(event, TurnEnded):
                return

    async def approve(self, call_id: str) -> None:
        await asyncio.to_thread(client.request, "confirm", call_id=call_id)

    async def decline(self, call_id: str) -> None:
        await asyncio.to_thread(client.request, "decline", call_id=call_id)

    async def _read_line(self) -> bytes:
        """A turn may be silent for any time, so long as the daemon answers other requests."""
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(CHECK_AFTER_S):
                    return await self._reader.readline()
            try:
                await asyncio.to_thread(client.request, "status")
            except NoDaemonError:  # which would have the command do the turn a second time
                raise LostDaemonError from None


@asynccontextmanager
async def start(command: str, **arguments: object) -> AsyncIterator[RemoteTurn]:
    """Leaving closes the connection, which cancels the turn."""
    with socket.socket(socket.AF_UNIX) as connection:
        client.send(connection, {"command": command, **arguments})
        reader, writer = await asyncio.open_unix_connection(sock=connection, limit=_LONGEST_LINE)
        with closing(writer):
            yield RemoteTurn(reader)
