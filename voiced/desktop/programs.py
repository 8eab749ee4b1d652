"""Runs the desktop's small programs, such as xclip. Text goes in on standard input."""

import asyncio
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress

from voiced.desktop import environment
from voiced.errors import VoicedError
from voiced.memfd import memory_file

TIMEOUT = 5.0

_PACKAGES = {"wl-copy": "wl-clipboard", "wl-paste": "wl-clipboard"}
_COMPLAINT_BYTES = 200
_LONGEST_PER_CHARACTER = 0.05


def on_wayland() -> bool:
    server = environment.display_server()
    if server is None:
        raise VoicedError("There is no graphical session; run this on the desktop.")
    return server == "wayland"


def require(program: str) -> None:
    if not shutil.which(program):
        package = _PACKAGES.get(program, program)
        raise VoicedError(f"{program} is missing; install the {package} package.")


async def run(command: Sequence[str], text: str = "", *, remedy: str, extra_s: float = 0) -> bytes:
    """What the program printed."""
    program = command[0]
    require(program)
    # Files, not pipes: a clipboard's owner stays behind and would keep a pipe open.
    with memory_file() as given, memory_file() as printed, memory_file() as complaints:
        given.write(text.encode(errors="replace"))
        given.seek(0)
        process = await asyncio.create_subprocess_exec(
            *command,
            stdin=given,
            stdout=printed,
            stderr=complaints,
            env=os.environ | {"LC_ALL": "C.UTF-8"},
            start_new_session=True,  # so that the clipboard outlives the terminal
        )
        try:
            status = await asyncio.wait_for(process.wait(), TIMEOUT + extra_s)
        except TimeoutError:
            raise VoicedError(f"{program} did not finish in time; {remedy}") from None
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
        if status:
            complaints.seek(0)
            complaint = " ".join(complaints.read(_COMPLAINT_BYTES).decode(errors="replace").split())
            raise VoicedError(f"{program} failed ({complaint or status}); {remedy}")
        printed.seek(0)
        return printed.read()


async def type_with(command: Sequence[str], text: str, *, remedy: str) -> None:
    """Runs a program that types the text, which takes time for each character."""
    await run(command, text, remedy=remedy, extra_s=len(text) * _LONGEST_PER_CHARACTER)
