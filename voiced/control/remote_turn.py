"""A turn in the daemon, from the client's end."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from voiced import events
from voiced.control import client
from voiced.control.address import LostDaemonError
from voiced.events import Event, TurnEnded

_LONGEST_LINE = 16 * 2**20


class RemoteTurn:
    """As much of `TurnHandle` as a command needs."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader = reader

    async def events(self) -> AsyncIterator[Event]:
        while True:
            try:
                fields = client.decode(await self._reader.readline())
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


@asynccontextmanager
async def start(command: str, **arguments: object) -> AsyncIterator[RemoteTurn]:
    """Leaving closes the connection, which cancels the turn."""
    with socket.socket(socket.AF_UNIX) as connection:
        client.send(connection, {"command": command, **arguments})
        reader, writer = await asyncio.open_unix_connection(sock=connection, limit=_LONGEST_LINE)
        with closing(writer):
            yield RemoteTurn(reader)
