"""Starts an application so that it outlives the turn, and voiced too."""

import asyncio
import os
import subprocess
import threading
from pathlib import Path

from voiced.desktop import environment
from voiced.login import is_service
from voiced.skills.desktop.interface import Application, LaunchResult

WATCH_S = 0.7  # one that fails at once is not reported as opened

# A unit of its own: systemd ends all that is in voiced's, whose umask and limits it would inherit.
_IN_OWN_UNIT = (
    "systemd-run",
    "--user",
    "--quiet",
    "--collect",
    "--wait",  # for its exit status; the unit does not depend on this process
    "--slice=app.slice",
    "--property=KillMode=process",  # some programs fork, and leave at once
)


async def launch(application: Application) -> LaunchResult:
    await environment.adopt_current()
    if not environment.display_server():
        return "no_display"
    return "opened" if await asyncio.to_thread(_start, application) else "not_started"


def _start(application: Application) -> bool:
    command = list(application.command)
    folder = application.folder or Path.home()
    if is_service():
        arguments = [word.replace("$", "$$") for word in command[1:]]  # systemd would expand it
        command = [*_IN_OWN_UNIT, "--same-dir", "--", command[0], *arguments]
    try:
        # Not asyncio's, which kills its processes when the event loop closes.
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            env={name: value for name, value in os.environ.items() if not _is_ours(name)},
            start_new_session=True,
        )
        return process.wait(WATCH_S) == 0
    except OSError, ValueError:
        return False
    except subprocess.TimeoutExpired:
        threading.Thread(target=process.wait, daemon=True).start()  # leaves no zombie
        return True


def _is_ours(variable: str) -> bool:
    """voiced's settings may hold a key."""
    return variable.startswith("VOICED_") or variable == "OPENBLAS_NUM_THREADS"
