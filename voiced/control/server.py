"""The control socket: a client sends one JSON line, and gets JSON lines back."""

import asyncio
import fcntl
import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self, TextIO

from pydantic import ValidationError

from voiced.control import address, protocol
from voiced.control.controls import Controls
from voiced.errors import UsageError, VoicedError
from voiced.events import Bus, Event, Failure, StateChanged, Token

MAX_REQUEST_BYTES = 16 * 2**20  # the longest texts, even as escapes, and the most images
MAX_UNREAD_BYTES = 8 * 2**20
REQUEST_TIMEOUT = 5.0


@contextmanager
def single_instance() -> Iterator[None]:
    """Be this user's only daemon. The kernel frees the lock however the process ends."""
    with _open_lock() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise VoicedError(
                "A daemon is already running; end it first (`systemctl --user stop voiced` "
                "if it is the service)."
            ) from None
        yield


def _open_lock() -> TextIO:
    folder = Path(address.folder())
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.close(address.open_folder())
        return (folder / "lock").open("w")
    except OSError as error:
        raise VoicedError(
            f"Cannot use {folder} ({error.strerror}); set XDG_RUNTIME_DIR to a folder of yours."
        ) from None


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
        client = asyncio.create_task(self._serve(_Client(reader, writer)))
        self._clients.add(client)
        client.add_done_callback(self._clients.discard)
        client.add_done_callback(lambda _: writer.close())

    async def _serve(self, client: "_Client") -> None:
        try:
            match await client.request():
                case protocol.Ask() as request:
                    await self._ask(request, client)
                case protocol.Follow() as request:
                    await self._follow(request, client)
                case request:
                    client.send(self._obey(request))
        except VoicedError as error:
            client.send({"error": str(error), "exit_status": error.exit_status})

    def _obey(self, message: protocol.Message) -> Mapping[str, object]:
        controls, now = self._controls, time.monotonic()
        match message:
            case protocol.Press():
                getattr(controls, message.command)(min(message.at, now), message.request())
            case protocol.Release():
                controls.release(min(message.at, now))
            case protocol.Attach():
                controls.attach(message.request())
            case protocol.Abandon():
                controls.stop()
                self._bus.publish(Failure(message.reason))
            case protocol.LastReply():
                return {"text": controls.last_reply()}
            case protocol.Plain():
                return getattr(controls, message.command)() or {}
        return {}

    async def _ask(self, message: protocol.Ask, client: "_Client") -> None:
        def forward(event: Event) -> None:
            if isinstance(event, Token | StateChanged):
                client.send(event.as_json())

        with self._bus.subscribed(forward):
            turn = asyncio.create_task(self._controls.ask(message.request()))
            departure = asyncio.create_task(client.gone())
            departure.add_done_callback(lambda _: turn.cancel())
            try:
                client.send((await turn).as_json())
            finally:
                departure.cancel()

    async def _follow(self, request: protocol.Follow, client: "_Client") -> None:
        def forward(event: Event) -> None:
            if not request.only or type(event).__name__ in request.only:
                client.send(event.as_json())

        client.send({"event": "Status", **self._controls.status()})
        with self._bus.subscribed(forward):
            await client.gone()


class _Client:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    async def request(self) -> protocol.Message:
        try:
            async with asyncio.timeout(REQUEST_TIMEOUT):
                return protocol.MESSAGES.validate_json(await self._reader.readline())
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

    async def gone(self) -> None:
        with suppress(OSError):
            while await self._reader.read(4096):
                pass
