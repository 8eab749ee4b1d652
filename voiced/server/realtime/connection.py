"""One WebSocket: its limits, its queue of events to send, and the session that ends with it."""

import asyncio
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import NoReturn

from aiohttp import WSCloseCode, WSMsgType, web

from voiced.errors import VoicedError, explained
from voiced.server.limits import BusyError, RateLimit
from voiced.server.realtime.client_events import as_event, as_object, id_of
from voiced.server.realtime.microphone import SocketInput
from voiced.server.realtime.protocol import RealtimeProtocol, session_settings
from voiced.server.realtime.speaker import SocketOutput
from voiced.server.realtime.wire import EventError, error_fields, new_id
from voiced.server.sessions import RemoteSessions
from voiced.session.steering.steering import Steering

MAX_UNSENT = 8 << 20  # characters: two minutes of audio
BURST_S = 30  # so many seconds' worth of messages may come at once, as from a recording
PING_S = 20.0  # TCP notices a vanished client only by sending, and proxies close a quiet socket
_GOODBYE_S = 2.0


class _ClosingError(Exception):
    """Ends the connection, after an error event if there is a `reason`."""

    def __init__(self, code: int = WSCloseCode.OK, reason: VoicedError | None = None) -> None:
        self.code = code
        self.reason = reason


async def serve(sessions: RemoteSessions, request: web.Request) -> web.WebSocketResponse:
    socket = web.WebSocketResponse(
        protocols=["realtime"],
        max_msg_size=round(sessions.settings.server.max_message_mb * 1e6),
        compress=False,  # audio hardly shrinks
        timeout=_GOODBYE_S,
    )
    await socket.prepare(request)
    connection = _Connection(sessions, request, socket)
    # This handler is cancelled when its client goes, which must not cut the clearing up short.
    task = asyncio.create_task(connection.run())
    try:
        await asyncio.wait([task])
    finally:
        connection.end(WSCloseCode.GOING_AWAY)
        if connection.is_opening:
            task.cancel()
        await asyncio.wait([task])
    return socket


class _Connection:
    def __init__(
        self, sessions: RemoteSessions, request: web.Request, socket: web.WebSocketResponse
    ) -> None:
        self.is_opening = True
        self._sessions = sessions
        self._limits = sessions.settings.server
        self._request = request
        self._socket = socket
        self._outbox: asyncio.Queue[str] = asyncio.Queue()
        self._unsent = 0
        self._is_over = asyncio.Event()
        self._close_code = WSCloseCode.OK

    def end(self, code: WSCloseCode) -> None:
        self._close_code = code
        self._is_over.set()

    async def run(self) -> None:
        ending = _ClosingError(WSCloseCode.GOING_AWAY)
        try:
            await self._converse()
        except Exception as error:
            ending = _ending_for(error)
        finally:
            self.is_opening = False
            await self._close(ending)

    async def _converse(self) -> None:
        microphone, speaker, steering = SocketInput(), SocketOutput(), Steering()
        opening = self._sessions.open(
            audio_in=microphone,
            audio_out=speaker,
            settings=session_settings(self._sessions.settings),
            steering=steering,
        )
        # The session can start a response until it has closed, so their group outlasts it.
        async with asyncio.TaskGroup() as responses, opening as session:
            self.is_opening = False
            protocol = RealtimeProtocol(
                self._send,
                session,
                microphone,
                speaker,
                steering,
                responses,
                has_extensions="voiced" in self._request.query.get("extensions", "").split(","),
            )
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._write())
                tasks.create_task(self._until_over())
                tasks.create_task(protocol.follow_rings())
                with session.bus.subscribed(protocol.on_session_event):
                    await self._read(protocol)

    async def _read(self, protocol: RealtimeProtocol) -> NoReturn:
        """One event at a time, so a client that sends too fast is held up by TCP."""
        per_s = self._limits.max_events_per_s
        rate = RateLimit(per_s, BURST_S * per_s)
        while True:
            message = await self._receive()
            if not rate.allows():
                reason = (
                    f"That was over {per_s} messages a second; "
                    "send audio in larger pieces, or raise server.max_events_per_s."
                )
                raise _ClosingError(WSCloseCode.POLICY_VIOLATION, BusyError(reason))
            event_id = None
            try:
                fields = as_object(message)
                event_id = id_of(fields)
                await protocol.handle(as_event(fields))
            except Exception as error:
                self._send("error", error=error_fields(explained(error), event_id))
            await asyncio.sleep(0)  # messages that have arrived already are read without a wait

    async def _receive(self) -> str | bytes:
        idle_s = self._limits.idle_timeout_s
        try:
            async with asyncio.timeout(idle_s):  # the socket's own starts again at every ping
                message = await self._socket.receive()
        except TimeoutError:
            reason = (
                f"Nothing was sent for {idle_s:g} seconds; "
                "connect again, or raise server.idle_timeout_s."
            )
            raise _ClosingError(reason=EventError(reason, "session_expired")) from None
        if message.type is WSMsgType.TEXT or message.type is WSMsgType.BINARY:
            data: str | bytes = message.data
            return data
        raise _ClosingError

    def _send(self, kind: str, /, **fields: object) -> None:
        if self._is_over.is_set():
            return
        text = _encoded(kind, fields)
        self._unsent += len(text)
        self._outbox.put_nowait(text)
        if self._unsent > MAX_UNSENT:
            self.end(WSCloseCode.POLICY_VIOLATION)

    async def _write(self) -> NoReturn:
        while True:
            text = ""
            with suppress(TimeoutError):
                async with asyncio.timeout(PING_S):
                    text = await self._outbox.get()
            try:
                async with asyncio.timeout(self._limits.stall_timeout_s):
                    await (self._socket.send_str(text) if text else self._socket.ping())
            except TimeoutError, ConnectionError:
                raise _ClosingError(WSCloseCode.POLICY_VIOLATION) from None
            self._unsent -= len(text)

    async def _until_over(self) -> NoReturn:
        await self._is_over.wait()
        raise _ClosingError(self._close_code)

    async def _close(self, ending: _ClosingError) -> None:
        with suppress(TimeoutError, ConnectionError):
            async with asyncio.timeout(_GOODBYE_S):
                if ending.reason:
                    fields = {"error": error_fields(ending.reason)}
                    await self._socket.send_str(_encoded("error", fields))
                await self._socket.close(code=ending.code)
        transport = self._request.transport
        if transport and transport.get_write_buffer_size():  # closing would wait for the client
            transport.abort()


def _ending_for(error: Exception) -> _ClosingError:
    match error:
        case ExceptionGroup():
            return _ending_for(error.exceptions[0])
        case _ClosingError():
            return error
        case BusyError():
            return _ClosingError(WSCloseCode.TRY_AGAIN_LATER, error)
    return _ClosingError(WSCloseCode.INTERNAL_ERROR, explained(error))


def _encoded(kind: str, fields: Mapping[str, object]) -> str:
    return json.dumps({"type": kind, "event_id": new_id("event"), **fields})
