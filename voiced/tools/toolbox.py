"""Every tool that the model may call. What is on offer is settled once, on entering."""

import asyncio
import hashlib
import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, Self

from voiced.config.sections.tools import ToolsSettings
from voiced.errors import UsageError, VoicedError
from voiced.tools.commands import declared
from voiced.tools.tool import SKILLS, Json, Tool

if TYPE_CHECKING:  # their libraries take long to load, and most users have no tools
    from voiced.tools.calls import PreparedCall
    from voiced.tools.mcp_server import MCPServer

log = logging.getLogger(__name__)

_MAX_NAME = 64  # as in OpenAI's protocol


def import_servers() -> ModuleType:
    try:
        return import_module("voiced.tools.mcp_server")
    except ImportError as error:
        raise UsageError(
            "tools.servers needs the MCP library; install voiced with its extra, voiced[mcp]."
        ) from error


class Toolbox:
    def __init__(self, settings: ToolsSettings) -> None:
        self._settings = settings
        self._tools: dict[str, Tool] = {}
        self._servers: list[MCPServer] = []

    async def __aenter__(self) -> Self:
        settings = self._settings
        for name, command in settings.commands.items():
            self._add(declared(name, command, settings.max_output))
        if settings.commands or settings.servers:
            await asyncio.to_thread(import_module, "voiced.tools.calls")
        if settings.servers:
            await self._start_servers()
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*(server.aclose() for server in self._servers))

    def for_session(self, settings: ToolsSettings, tools: Iterable[Tool]) -> Toolbox:
        """A copy with the commands and servers that `settings` still has, and further tools.

        It shares this one's servers.
        """
        granted = {*settings.commands, *settings.servers}
        copy = Toolbox(settings)
        for tool in (*(each for each in self._tools.values() if each.source in granted), *tools):
            copy._add(tool)
        return copy

    @property
    def problems(self) -> list[str]:
        """A sentence for the user about each server that was down at the start."""
        return [server.problem for server in self._servers if server.problem]

    def schemas(self, names: Sequence[str] | None = None) -> list[Json]:
        """In OpenAI's format. `names` chooses among declared commands and whole servers."""
        functions = (
            {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
            for tool in self._chosen(names).values()
        )
        return [_canonical({"type": "function", "function": function}) for function in functions]

    def has_users_tools(self, names: Sequence[str] | None = None) -> bool:
        """Whether there are any besides the built-in skills."""
        return any(tool.source != SKILLS for tool in self._chosen(names).values())

    def prepare(
        self, name: str, arguments: Json, names: Sequence[str] | None = None
    ) -> PreparedCall:
        """Checks a call without running it. Give the `names` that `schemas` was given."""
        tools = self._chosen(names)
        if name not in tools:
            known = f"choose from {', '.join(tools)}" if tools else "answer without one"
            raise VoicedError(f"There is no tool named {name[:_MAX_NAME]!r}; {known}.")
        from voiced.tools.calls import PreparedCall

        return PreparedCall(
            tools[name], arguments, self._settings.timeout_s, self._settings.max_output
        )

    def _chosen(self, names: Sequence[str] | None) -> dict[str, Tool]:
        sources = {SKILLS, *self._settings.servers, *(tool.source for tool in self._tools.values())}
        for name in names or ():
            if name not in sources:
                raise UsageError(f"There is no tool {name}; add it to tools.commands or servers.")
        tools = sorted(self._tools.items())
        return {name: tool for name, tool in tools if names is None or tool.source in names}

    async def _start_servers(self) -> None:
        module = await asyncio.to_thread(import_servers)
        self._servers = [
            module.MCPServer(name, server, self._settings.timeout_s)
            for name, server in sorted(self._settings.servers.items())
        ]
        try:
            offers = await asyncio.gather(*(server.tools() for server in self._servers))
        except BaseException:
            await self.__aexit__()
            raise
        for tools in offers:
            for tool in tools:
                self._add(tool)
        for problem in self.problems:
            log.warning("%s", problem)

    def _add(self, tool: Tool) -> None:
        name = re.sub(r"(?a)[^\w-]", "_", tool.name)
        if len(name) > _MAX_NAME or name in self._tools:
            digest = hashlib.sha256(f"{tool.source}/{tool.name}".encode()).hexdigest()[:8]
            name = f"{name[: _MAX_NAME - 9]}_{digest}"
        self._tools[name] = replace(tool, name=name)


def _canonical(value: Any, key: str = "") -> Any:
    """A copy in which nothing depends on the order in which it was written."""
    if isinstance(value, dict):
        return {key: _canonical(value[key], key) for key in sorted(value)}
    if isinstance(value, list):
        items = [_canonical(item) for item in value]
        return sorted(items, key=str) if key in ("required", "enum") else items
    return value
