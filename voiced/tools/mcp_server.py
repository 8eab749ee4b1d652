"""An MCP server's tools, which stay on offer whether or not the server is up."""

import asyncio
import hashlib
import json
import logging
from contextlib import suppress
from functools import partial
from typing import Literal

from mcp import Client, types
from pydantic import BaseModel

from voiced import paths
from voiced.config.sections.tools import MCPServerSettings
from voiced.errors import VoicedError
from voiced.statefile import StateFile
from voiced.tools.mcp_connection import MCPConnection, cause
from voiced.tools.tool import Json, Run, Tool, child_environment

log = logging.getLogger(__name__)

MAX_TOOLS = 500


class _ToolSchema(BaseModel):
    name: str
    description: str
    parameters: Json


class _Listing(BaseModel):
    version: Literal[1]
    tools: list[_ToolSchema]


class MCPServer:
    def __init__(self, name: str, settings: MCPServerSettings, timeout: float) -> None:
        self._name = name
        self._settings = settings
        self._timeout = timeout
        self._connection: MCPConnection | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._connecting = asyncio.Lock()
        self.problem = ""
        identity = hashlib.sha256(repr((settings.run, settings.url)).encode()).hexdigest()[:12]
        self._file = StateFile(paths.cache_dir, f"tools/{name}-{identity}.json", _Listing)

    async def tools(self) -> list[Tool]:
        """What it offers now, or else what it offered last."""
        known = self._file.load()
        try:
            async with asyncio.timeout(self._timeout):
                listing = await _list(await self._client())
        except Exception as error:
            self._drop()
            listing = known or _Listing(version=1, tools=[])
            why = "no answer in time" if isinstance(error, TimeoutError) else cause(error)
            then = "" if known else " and restart voiced"
            self.problem = (
                f"The MCP server {self._name} is not available ({why}); "
                f"check tools.servers.{self._name}{then}."
            )
        else:
            if listing != known and (failure := await self._file.save(listing)):
                log.warning("The tools of %s could not be cached: %s", self._name, failure)
        return [self._tool(offer) for offer in listing.tools]

    async def aclose(self) -> None:
        self._drop()
        if self._tasks:
            await asyncio.wait(self._tasks)

    def _tool(self, offer: _ToolSchema) -> Tool:
        def bind(arguments: Json) -> tuple[Json, Run]:
            return arguments, partial(self._call, offer.name, arguments)

        trust = self._settings.trusted
        trusted = trust if isinstance(trust, bool) else offer.name in trust
        name = f"{self._name}_{offer.name}"
        return Tool(self._name, name, offer.description, offer.parameters, trusted, bind)

    async def _call(self, tool: str, arguments: Json) -> str:
        try:
            client = await self._client()
        except VoicedError as error:
            raise VoicedError(f"its server is not available ({error})") from error
        try:
            result = await client.call_tool(tool, arguments)
        except Exception as error:
            raise VoicedError(f"{cause(error)}; it may or may not have taken effect") from error
        if result.is_error:
            raise VoicedError(_text(result) or "the server gave no reason")
        return _text(result)

    async def _client(self) -> Client:
        """A call is never sent twice, so a harmless request first tests the connection."""
        async with self._connecting:
            environment = await child_environment(self._settings.env) if self._settings.run else {}
            if self._connection and self._connection.environment != environment:
                self._drop()  # it was started before this login, and would lack its display
            if self._connection:
                with suppress(Exception):
                    async with asyncio.timeout(self._timeout / 4):
                        client = await self._connection.client()
                        await client.list_tools()
                        return client
                self._drop()
            self._connection = MCPConnection(self._settings, environment)
            self._tasks.add(self._connection.task)
            self._connection.task.add_done_callback(self._tasks.discard)
            return await self._connection.client()

    def _drop(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None


async def _list(client: Client) -> _Listing:
    offers: dict[str, _ToolSchema] = {}
    cursor = None
    while True:
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            offers[tool.name] = _ToolSchema(
                name=tool.name, description=tool.description or "", parameters=tool.input_schema
            )
        if len(offers) > MAX_TOOLS:
            raise VoicedError(f"it offers more than {MAX_TOOLS} tools")
        if not (cursor := page.next_cursor):
            return _Listing(version=1, tools=[offers[name] for name in sorted(offers)])


def _text(result: types.CallToolResult) -> str:
    if not result.content and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(map(_block_text, result.content))


def _block_text(block: types.ContentBlock) -> str:
    match block:
        case (
            types.TextContent(text=text)
            | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
            | types.ResourceLink(uri=text)
        ):
            return text
    return f"[{block.type} left out]"
