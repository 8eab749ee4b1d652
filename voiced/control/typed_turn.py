"""A typed turn in the daemon, from the client's end."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress

from voiced.control import client
from voiced.control.address import LostDaemonError
from voiced.errors import VoicedError
from voiced.events import Bus, Token, TurnEnded
from voiced.request import Request

Confirm = Callable[[], Awaitable[bool]]

_LONGEST_LINE = 16 * 2**20


async def ask(request: Request, bus: Bus, confirm: Confirm | None = None) -> TurnEnded:
    """Publishes the reply's tokens. `confirm` is cancelled if the key settles the call first."""
    message = {"command": "ask", "text": request.text, "silent": request.silent}
    with socket.socket(socket.AF_UNIX) as connection:
        client.send(connection, message | client.purpose_fields(request))
        reader, writer = await asyncio.open_unix_connection(sock=connection, limit=_LONGEST_LINE)
        with closing(writer):
            try:
                return await _follow(reader, bus, confirm)
            except ConnectionError:
                raise LostDaemonError from None


async def _follow(reader: asyncio.StreamReader, bus: Bus, confirm: Confirm | None) -> TurnEnded:
    question: asyncio.Task[None] | None = None
    while True:
        try:
            answer = client.decode(await reader.readline())
        finally:
            if question:  # the turn has moved on, so a late yes would be for another call
                question.cancel()
                await asyncio.wait([question])
        match answer.pop("event"):
            case "Token":
                bus.publish(Token(**answer))
            case "StateChanged" if confirm and answer["state"] == "confirming":
                question = asyncio.create_task(_settle(confirm))
            case "TurnEnded":
                return TurnEnded(**answer)


async def _settle(confirm: Confirm) -> None:
    command = "confirm" if await confirm() else "stop"
    with suppress(VoicedError):  # the key was quicker, and the turn's own events tell the rest
        await asyncio.to_thread(client.request, command)
