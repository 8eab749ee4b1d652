"""Commands that the user declares. Each value fills a place in one argument, and no shell runs."""

import asyncio
import json
import os
import re
import signal
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from subprocess import DEVNULL

from pydantic import SecretStr

from voiced.config.arguments import PLACEHOLDER
from voiced.config.sections.tools import CommandSettings, Parameter
from voiced.errors import VoicedError
from voiced.text import printable
from voiced.tools.tool import Json, Run, Tool, child_environment

_LIKE_AN_OPTION = ("-", "+", "@")  # many programs read further options from @FILE
_LAST_OUTPUT_SECONDS = 0.25
_ERROR_BYTES = 1000


def declared(name: str, command: CommandSettings, max_output: int) -> Tool:
    parameters = command.parameters
    defaults = {key: each.default for key, each in parameters.items() if each.default is not None}

    def bind(given: Json) -> tuple[Json, Run]:
        values = defaults | given
        arguments = [_filled(template, values, parameters) for template in command.run]
        return values, partial(_run, arguments, command.env, max_output)

    schema = {
        "type": "object",
        "properties": {key: _schema(parameter) for key, parameter in parameters.items()},
        "required": list(parameters.keys() - defaults.keys()),
        "additionalProperties": False,
    }
    return Tool(name, name, command.description, schema, command.trusted, bind)


def _schema(parameter: Parameter) -> Json:
    schema = {
        **parameter.model_dump(include={"type", "minimum", "maximum", "default"}),
        "description": parameter.description or None,
        "enum": list(parameter.choices) or None,
        "pattern": parameter.pattern and f"^(?:{parameter.pattern})$",
    }
    return {key: value for key, value in schema.items() if value is not None}


def _filled(template: str, values: Json, parameters: dict[str, Parameter]) -> str:
    def text(found: re.Match[str]) -> str:
        if found[1] not in parameters:
            return found[0]
        value = (
            int(values[found[1]]) if parameters[found[1]].type == "integer" else values[found[1]]
        )
        return value if isinstance(value, str) else json.dumps(value)

    argument = PLACEHOLDER.sub(text, template)
    names = [name for name in PLACEHOLDER.findall(template) if name in parameters]
    if all(parameters[name].choices for name in names):  # the user wrote every part of it
        return argument
    who = " and ".join(names)
    if printable(argument) != argument or argument.count("\n") > template.count("\n"):
        raise VoicedError(f"{who} must be one line of plain text.")
    if argument.lstrip().startswith(_LIKE_AN_OPTION) and not template.startswith(_LIKE_AN_OPTION):
        raise VoicedError(f"{who} must not begin with -, + or @.")
    if "/" in template and argument.split("/").count("..") > template.split("/").count(".."):
        raise VoicedError(f"{who} must not lead out of its folder with '..'.")
    return argument


class _Output(asyncio.SubprocessProtocol):
    """Keeps the start of what a program prints and the end of its complaints."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.printed = self.errors = b""
        self.exited = asyncio.Event()
        self.closed = asyncio.Event()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = transport

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 1:
            self.printed += data[: self._limit - len(self.printed)]
        else:
            self.errors = (self.errors + data)[-_ERROR_BYTES:]

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._transport.close()
        self.closed.set()

    async def settle(self) -> None:
        """The pipes stay open if the program has started another, such as a browser."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_LAST_OUTPUT_SECONDS):
                await self.closed.wait()


async def _run(arguments: list[str], further: Mapping[str, SecretStr], max_output: int) -> str:
    environment = await child_environment(further)
    output = _Output(4 * (max_output + 1))  # a character has up to four bytes
    starting = asyncio.create_task(
        asyncio.get_running_loop().subprocess_exec(
            lambda: output,
            *arguments,
            stdin=DEVNULL,
            env=environment,
            cwd=Path.home(),
            start_new_session=True,
        )
    )
    try:
        # Cancelled while starting, asyncio would kill the program but not its children.
        process, _ = await asyncio.shield(starting)
        await output.exited.wait()
    except (OSError, ValueError) as error:
        raise VoicedError(f"it could not be started ({error})") from error
    except asyncio.CancelledError:
        starting.add_done_callback(_kill_group)
        await output.settle()
        raise
    await output.settle()
    if status := process.get_returncode():
        how = f"exit status {status}" if status > 0 else f"killed by signal {-status}"
        complaint = (output.errors or output.printed).decode(errors="replace").strip()
        raise VoicedError(f"{complaint} ({how})" if complaint else how)
    return output.printed.decode(errors="replace")


def _kill_group(started: asyncio.Task[tuple[asyncio.SubprocessTransport, _Output]]) -> None:
    if not started.cancelled() and not started.exception():
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(started.result()[0].get_pid(), signal.SIGKILL)
