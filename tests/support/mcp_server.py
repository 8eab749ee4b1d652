"""A real MCP server, built with the official SDK.

python tests/support/mcp_server.py [--port PORT] [--many] [--reversed]
"""

import argparse
import asyncio
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

COMMAND = [sys.executable, __file__]

_ROOMS = ("kitchen", "bedroom", "office", "hall", "garage", "attic")
_THINGS = ("lamp", "heater", "fan", "blind")


def add(a: int, b: int) -> int:
    """Add two whole numbers."""
    return a + b


def echo(text: str, times: int = 1) -> str:
    """Repeat a text."""
    return text * times


def pid() -> int:
    """The server's process number."""
    return os.getpid()


def variables() -> str:
    """The names of the server's environment variables."""
    return " ".join(os.environ)


def fail() -> str:
    """Always fails."""
    from mcp.server.mcpserver.exceptions import ToolError

    raise ToolError("the printer is out of paper")


def crash(file: str) -> str:
    """Add a line to a file, and die."""
    with Path(file).open("a") as stream:
        stream.write("ran\n")
    os._exit(1)


async def wait(file: str) -> str:
    """Wait for ever, and say in a file how that is going."""
    Path(file).write_text("waiting")
    try:
        await asyncio.Event().wait()
    finally:
        Path(file).write_text("stopped")


def _appliance(room, thing):
    def adjust(level: int, minutes: int = 0) -> str:
        return f"The {room} {thing} is at {level}."

    adjust.__name__ = f"set_{room}_{thing}"
    adjust.__doc__ = f"Set the {thing} in the {room} to a level from 0 to 100, for some minutes."
    return adjust


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def over_http(port, *options):
    """Runs the server at http://127.0.0.1:PORT/mcp, and kills it at the end."""
    command = [*COMMAND, "--port", str(port), *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while not _listens(port):
                assert process.poll() is None, "the MCP server did not start"
                time.sleep(0.05)
            yield process
        finally:
            process.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def main():
    from mcp.server.mcpserver import MCPServer

    parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int, help="speak HTTP here, not on standard input")
    parser.add_argument("--many", action="store_true", help="offer about 2,500 tokens of schemas")
    parser.add_argument("--reversed", action="store_true", help="list the tools backwards")
    options = parser.parse_args()
    tools = [add, echo, pid, variables, fail, crash, wait]
    if options.many:
        tools += [_appliance(room, thing) for room in _ROOMS for thing in _THINGS]
    server = MCPServer("test")
    for tool in reversed(tools) if options.reversed else tools:
        server.add_tool(tool)
    if options.port:
        asyncio.run(server.run_streamable_http_async(port=options.port))
    else:
        server.run()


if __name__ == "__main__":
    main()
