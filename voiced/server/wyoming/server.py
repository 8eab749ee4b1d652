"""Listens for Wyoming clients, and keeps their number within the limit."""

import asyncio
import logging
from contextlib import AsyncExitStack
from typing import Self

from voiced.errors import UsageError, explained
from voiced.server.sessions import BusyError, RemoteSessions
from voiced.server.wyoming.catalogue import Catalogue
from voiced.server.wyoming.channel import MAX_JSON, Channel
from voiced.server.wyoming.connection import Connection, Services
from voiced.server.wyoming.conversations import Conversations
from voiced.server.wyoming.messages import RefusalError
from voiced.server.wyoming.recognition import RecognitionModels

log = logging.getLogger(__name__)

MAX_CONNECTIONS = 32
_SILENT_S = 1.0  # a client that has sent nothing for this long gives way to a new one


class WyomingServer:
    """The package's own server takes any number of clients, and handles SIGTERM itself."""

    def __init__(self, sessions: RemoteSessions) -> None:
        self._sessions = sessions
        self._settings = sessions.settings.server
        self._connections: dict[Connection, asyncio.Task[None]] = {}
        self._tasks: set[asyncio.Task[None]] = set()  # also of those that are being refused

    async def __aenter__(self) -> Self:
        engine = self._sessions.engine
        await engine.tts(profiles=False)  # so that no request waits for it
        async with AsyncExitStack() as stack:
            self._services = Services(
                self._sessions,
                Catalogue(engine.settings),
                RecognitionModels(
                    await self._sessions.stt(), await engine.turn_detector(), engine.new_vad
                ),
                Conversations(self._sessions),
            )
            stack.push_async_callback(self._services.conversations.aclose)
            stack.push_async_callback(self._end_connections)
            self._listener = await self._listen()
            stack.callback(self._listener.close)
            self.port: int = self._listener.sockets[0].getsockname()[1]
            log.warning(
                "Wyoming is at %s, without authentication: whoever reaches it can use it.", self.url
            )
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    @property
    def url(self) -> str:
        host = self._settings.wyoming.host
        return f"tcp://[{host}]:{self.port}" if ":" in host else f"tcp://{host}:{self.port}"

    async def _listen(self) -> asyncio.Server:
        own = self._settings.wyoming
        try:
            return await asyncio.start_server(self._accept, own.host, own.port, limit=MAX_JSON)
        except (OSError, ValueError) as error:
            raise UsageError(
                f"Wyoming cannot listen on port {own.port} of {own.host} ({error}); "
                "correct server.wyoming.host or server.wyoming.port."
            ) from None

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        channel = Channel(reader, writer, self._settings)
        if not self._listener.is_serving():
            channel.close()
            return
        task = asyncio.create_task(self._serve(channel))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: channel.close())

    async def _serve(self, channel: Channel) -> None:
        try:
            await self._run(Connection(channel, self._services))
        except ConnectionError:
            pass
        except Exception as error:
            failure = explained(error)
            code = "busy" if isinstance(failure, BusyError) else "failed"
            if isinstance(failure, RefusalError):
                code = failure.code
            log.log(logging.WARNING if code == "failed" else logging.DEBUG, "Wyoming: %s", failure)
            await channel.refuse(code, str(failure))

    async def _run(self, connection: Connection) -> None:
        if len(self._connections) >= MAX_CONNECTIONS:
            self._drop_most_silent()
        task = asyncio.current_task()
        assert task
        self._connections[connection] = task
        try:
            await connection.run()
        finally:
            self._connections.pop(connection, None)

    def _drop_most_silent(self) -> None:
        now = asyncio.get_running_loop().time()
        silences = {each: now - (each.waiting_since or now) for each in self._connections}
        connection = max(silences, key=silences.__getitem__)
        if silences[connection] < _SILENT_S:
            raise BusyError(f"All {MAX_CONNECTIONS} connections are in use; try again later.")
        self._connections.pop(connection).cancel()

    async def _end_connections(self) -> None:
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks)
