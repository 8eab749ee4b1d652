"""The environment of the user's current login, which a service cannot inherit.

A service starts before the desktop and can outlive it, so it asks systemd's user manager, to
which desktops export their variables.
"""

import asyncio
import json
import os
from pathlib import Path
from subprocess import DEVNULL, PIPE

DESKTOP_VARIABLES = (
    "DISPLAY",
    "KDE_SESSION_VERSION",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_CONFIG_DIRS",
    "XDG_CURRENT_DESKTOP",
    "XDG_DATA_DIRS",
    "XDG_SESSION_DESKTOP",
    "XDG_SESSION_TYPE",
)


def is_service() -> bool:
    return os.environ.get("SYSTEMD_EXEC_PID") == str(os.getpid())


async def environment() -> dict[str, str]:
    """A copy of this process's environment; in a service, with the login's display and PATH."""
    own = dict(os.environ)
    if not is_service():
        return own
    login = await _manager_environment() or own
    merged = {name: value for name, value in own.items() if name not in DESKTOP_VARIABLES}
    merged |= {name: login[name] for name in DESKTOP_VARIABLES if name in login}
    merged["PATH"] = _merged_path(own.get("PATH", os.defpath), login.get("PATH", os.defpath))
    return merged


def _merged_path(own: str, login: str) -> str:
    """Folders that only the unit has stay first, since a drop-in may have put them there."""
    folders = login.split(os.pathsep)
    user_bin = str(Path.home() / ".local/bin")  # often added only by an interactive shell
    if user_bin not in folders:
        folders.insert(0, user_bin)
    only_own = [folder for folder in own.split(os.pathsep) if folder not in folders]
    return os.pathsep.join([*only_own, *folders])


async def graphical_session_is_up() -> bool:
    """Whether systemd has started the desktop, and is not stopping it."""
    shown = await _systemctl("show", "--property=ActiveState,Job", "graphical-session.target")
    return set(shown.split()) == {"ActiveState=active", "Job="}


async def _manager_environment() -> dict[str, str]:
    try:
        return dict(json.loads(await _systemctl("show-environment", "--output=json")))
    except ValueError:
        return {}


async def _systemctl(*arguments: str) -> str:
    """What it printed, which is nothing if there is no user manager to ask."""
    try:
        process = await asyncio.create_subprocess_exec(
            "systemctl", "--user", *arguments, stdout=PIPE, stderr=DEVNULL
        )
    except OSError:
        return ""
    printed, _ = await process.communicate()
    return printed.decode(errors="replace")
