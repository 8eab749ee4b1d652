"""The control socket: a client sends one JSON line, and gets JSON lines back."""

import asyncio
import json
import os
import time
from collections.abc import Container, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from pydantic import ValidationError

from voiced.config import overrides
from voiced.control import address, protocol
from voiced.control.client import REFUSAL_KINDS
from voiced.control.controls import Controls
from voiced.errors import OtherSettingsError, UsageError, explained
from voiced.events import Bus, Event, Failure, TurnEnded
from voiced.session.handle import TurnHandle

MAX_REQUEST_BYTES = 16 * 2**20  # the longest texts, even as escapes, and the most images
MAX_UNREAD_BYTES = 8 * 2**20
REQUEST_TIMEOUT = 5.0


class ControlServer:
    """Serves while entered. Enter it inside `single_instance`: it replaces any older socket."""

    def __init__(self, controls: Controls, bus: Bus) -> None:
        self._controls = controls
        self._bus = bus
        self._clients: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        with ExitStack() as cleanup:
            folder = address.open_folder()
            cleanup.callback(os.close, folder)
            path = Path(address.socket_in(folder))
            path.unlink(missing_ok=True)
            server = await asyncio.start_unix_server(self._accept, path, limit=MAX_REQUEST_BYTES)
            cleanup.callback(path.unlink, missing_ok=True)
            cleanup.callback(server.close)
            path.chmod(0o600)
            self._cleanup = cleanup.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._cleanup.close()
        for client in self._clients:
            client.cancel()
        await asyncio.gather(*self._clients, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        client = asyncio.create_task(self._serve(_Connection(reader, writer)))
        self._clients.add(client)
        client.add_done_callback(self._clients.discard)
        client.add_done_callback(lambda _: writer.close())

    async def _serve(self, client: _Connection) -> None:
        try:
            command = await client.read_command()
            if isinstance(command, protocol.SettingsCommand):
                self._check_settings(command.settings)
            await self._answer(command, client)
        except Exception as unexplained:
            error = explained(unexplained)
            refusal: dict[str, object] = {"error": str(error), "exit_status": error.exit_status}
            for name, kind in REFUSAL_KINDS.items():
                if isinstance(error, kind):
                    refusal["kind"] = name
            client.send(refusal)

    def _check_settings(self, digests: Mapping[str, str]) -> None:
        for key, digest in digests.items():
            if overrides.digest(self._controls.settings, key) != digest:
                raise OtherSettingsError(
                    f"The daemon runs on other settings for {key[:100]}; "
                    "leave out --config, or start the daemon with that file."
                )

    async def _answer(self, command: protocol.AnyCommand, client: _Connection) -> None:
        session = self._controls.session
        match command:
            case protocol.AskCommand():
                turn = session.ask(command.text, command.options(silent=command.silent))
                await _stream(turn, command.only, client)
            case protocol.SayCommand():
                await _stream(session.say(command.text), {"StateChanged"}, client)
            case protocol.ReserveCommand():
                await _stream(session.reserve_speaker(), {"StateChanged"}, client)
            case protocol.FollowCommand():
                await self._follow(command.only, client)
            case protocol.PlainCommand(command="status"):
                client.send(self._controls.status())
            case protocol.PlainCommand(command="last_reply"):
                client.send({"text": session.last_reply})
            case protocol.PlainCommand(command="address"):
                client.send({"url": self._controls.page_url()})
            case _:
                await self._execute(command)
                client.send({})

    async def _execute(self, command: protocol.AnyCommand) -> None:
        session = self._controls.session
        now = time.monotonic()
        match command:
            case protocol.PressCommand():
                move = session.press if command.command == "press" else session.toggle
                await move(min(command.at, now), command.options())
            case protocol.ReleaseCommand():
                await session.release(min(command.at, now))
            case protocol.AttachCommand():
                await session.set_options(command.options())
            case protocol.AbandonCommand():
                await session.interrupt()
                self._bus.publish(Failure(command.reason))
            case protocol.DecideCommand():
                decide = session.approve if command.command == "confirm" else session.decline
                await decide(command.call_id)
            case protocol.PlainCommand():
                await getattr(self._controls, command.command)()

    async def _follow(self, only: Container[str], client: _Connection) -> None:
        def forward(event: Event) -> None:
            if not only or type(event).__name__ in only:
                client.send(event.as_json())

        client.send({"event": "Status", **self._controls.status()})
        with self._bus.subscribed(forward):
            await client.wait_until_gone()


async def _stream(turn: TurnHandle, only: Container[str], client: _Connection) -> None:
    """Send the turn's own events. It is cancelled if the client goes away."""
    departure = asyncio.create_task(client.wait_until_gone())
    departure.add_done_callback(lambda _: turn.cancel())
    try:
        async for event in turn.events():
            if isinstance(event, TurnEnded) or type(event).__name__ in only:
                client.send(event.as_json())
    finally:
        departure.cancel()


class _Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    async def read_command(self) -> protocol.AnyCommand:
        try:
            async with asyncio.timeout(REQUEST_TIMEOUT):
                return protocol.COMMANDS.validate_json(await self._reader.readline())
        except ValidationError as error:
            problem = error.errors()[0]
            where = "".join(f"{part}: " for part in problem["loc"])
            reason = f"{where}{problem['msg']}"[:200]
            raise UsageError(f"The daemon cannot read this request ({reason}).") from None
        except ValueError:
            limit = f"{MAX_REQUEST_BYTES // 2**20} MiB"
            raise UsageError(
                f"The request is over {limit}; send less text or fewer images."
            ) from None
        except OSError:
            raise UsageError("No request came; send one JSON object and a newline.") from None

    def send(self, message: Mapping[str, object]) -> None:
        """Never waits: a client that has stopped reading is dropped instead."""
        if self._writer.transport.get_write_buffer_size() > MAX_UNREAD_BYTES:
            self._writer.transport.abort()
        if not self._writer.is_closing():
            self._writer.write(json.dumps(message).encode() + b"\n")

    async def wait_until_gone(self) -> None:
        with suppress(OSError):
            while await self._reader.read(4096):
                pass
