"""One connection to an MCP server, through the official SDK."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import TextIO

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from voiced.config.address import is_loopback
from voiced.config.sections.tools import MCPServerSettings
from voiced.errors import VoicedError
from voiced.tools.tool import revealed

_COMPLAINT_BYTES = 1000


def cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__


class MCPConnection:
    """Has a task of its own, as the SDK's contexts must be left by the task that entered them."""

    def __init__(self, settings: MCPServerSettings, environment: dict[str, str]) -> None:
        self.environment = environment  # of the server's process, if it has one
        self._settings = settings
        self._client: Client | None = None
        self._failure = "the connection was closed"
        self._complaints = b""
        self._settled = asyncio.Event()
        self._scope = anyio.CancelScope()  # Task.cancel would cut the SDK's clean-up short
        self.task = asyncio.create_task(self._hold())

    async def client(self) -> Client:
        await self._settled.wait()
        if self._client is None:
            last_lines = self._complaints.decode(errors="replace").strip().splitlines()[-1:]
            raise VoicedError("; it printed: ".join([self._failure, *last_lines]))
        return self._client

    def close(self) -> None:
        """`task` ends once the server's process has."""
        self._scope.cancel()

    async def _hold(self) -> None:
        try:
            with self._scope:
                async with self._connected() as self._client:
                    self._settled.set()
                    await anyio.sleep_forever()
        except Exception as error:
            self._failure = cause(error)
        finally:
            self._client = None
            self._settled.set()

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[Client]:
        if url := self._settings.url:
            async with httpx2.AsyncClient(
                headers=revealed(self._settings.headers),
                timeout=None,  # each call has its own
                trust_env=not is_loopback(url),
            ) as http:
                web = streamable_http_client(url, http_client=http, keep_open_on_network_error=True)
                async with Client(web, cache=None) as client:
                    yield client
        else:
            program, *arguments = self._settings.run
            process = StdioServerParameters(
                command=program, args=arguments, env=self.environment, cwd=Path.home()
            )
            with self._complaint_pipe() as errors:
                async with Client(stdio_client(process, errors), cache=None) as client:
                    yield client

    @contextmanager
    def _complaint_pipe(self) -> Iterator[TextIO]:
        """Keeps the server's log out of ours, as it may hold what was said."""
        reading, writing = os.pipe()

        def collect() -> None:
            self._complaints = (self._complaints + os.read(reading, 65_536))[-_COMPLAINT_BYTES:]

        loop = asyncio.get_running_loop()
        loop.add_reader(reading, collect)
        with os.fdopen(writing, "w") as errors:
            try:
                yield errors
            finally:
                loop.remove_reader(reading)
                os.close(reading)
