"""Asks on the controlling terminal whether a tool may run. Piped input can never say yes."""

import asyncio
import termios
from io import FileIO

from voiced.foreground import in_foreground
from voiced.text import printable

_TERMINAL = "/dev/tty"


def can_ask() -> bool:
    try:
        with FileIO(_TERMINAL, "r+") as terminal:
            return in_foreground(terminal.fileno())
    except OSError:
        return False


async def ask(read_back: str) -> bool:
    """No, if there is no terminal to ask on."""
    if not can_ask():
        return False
    loop = asyncio.get_running_loop()
    answered = asyncio.Event()
    with FileIO(_TERMINAL, "r+") as terminal:
        termios.tcflush(terminal, termios.TCIFLUSH)  # what was typed ahead is no answer
        terminal.write(f"{printable(read_back)}\nAllow this? [y/N] ".encode())
        loop.add_reader(terminal, answered.set)
        try:
            await answered.wait()
        except asyncio.CancelledError:
            terminal.write(b"\n")
            raise
        finally:
            loop.remove_reader(terminal)
        return terminal.read(4096).strip().lower() in (b"y", b"yes")
