"""Runs a web application on a socket, so that no client can hold on to anything."""

import asyncio
import logging
import os
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from voiced.config.sections.server import ServerSettings
from voiced.errors import VoicedError

SPARE_CONNECTIONS = 256  # besides one for each session and request; a process may open 1024 files
_HANDSHAKE_S = 10.0

log = logging.getLogger(__name__)
# aiohttp quotes the line that it could not parse, which may hold the token.
log.addFilter(
    lambda record: not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))
)


@asynccontextmanager
async def listening(
    app: web.Application, settings: ServerSettings, tls: ssl.SSLContext | None
) -> AsyncIterator[int]:
    """Gives the port. Leaving ends every handler and waits for it, which aiohttp does not."""
    handlers: set[asyncio.Task[object]] = set()

    @web.middleware
    async def track(request: web.Request, handler: Handler) -> web.StreamResponse:
        if task := asyncio.current_task():
            handlers.add(task)
            task.add_done_callback(handlers.discard)
        return await handler(request)

    app.middlewares.insert(0, track)
    runner = web.AppRunner(
        app,
        access_log=None,
        logger=log,
        handler_cancellation=True,
        keepalive_timeout=settings.stall_timeout_s,  # also the time for a request's headers
        auto_decompress=False,  # or a small upload could become any size
        shutdown_timeout=0.1,
    )
    await runner.setup()
    try:
        server = await _listen(runner, settings, tls)
        try:
            yield server.sockets[0].getsockname()[1]
        finally:
            server.close()
    finally:
        await runner.cleanup()
        await asyncio.gather(*handlers, return_exceptions=True)


async def _listen(
    runner: web.AppRunner, settings: ServerSettings, tls: ssl.SSLContext | None
) -> asyncio.Server:
    most = SPARE_CONNECTIONS + settings.max_sessions + settings.max_requests

    def accept() -> asyncio.Protocol:
        assert runner.server
        return runner.server() if len(runner.server.connections) < most else _HangUp()

    try:
        server = await asyncio.get_running_loop().create_server(
            accept,
            settings.host,
            settings.port,
            ssl=tls,
            ssl_handshake_timeout=_HANDSHAKE_S if tls else None,
        )
    except OSError as error:
        reason = (
            os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror or error
        )
        raise VoicedError(
            f"Cannot listen on {settings.host}, port {settings.port} ({reason}); "
            "change server.host or server.port."
        ) from None
    for each in server.sockets:  # the kernel ends a connection that takes nothing for this long
        milliseconds = round(settings.stall_timeout_s * 1000)
        each.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, milliseconds)
    return server


class _HangUp(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        transport.close()
