"""The graphical session that the daemon belongs to."""

import os

from voiced import login

APP_ID = "local.voiced.Voiced"  # the desktop entry's name, by which the portal knows voiced


async def adopt_current() -> None:
    """Gives the service the display of the current login. Elsewhere it changes nothing."""
    current = await login.environment()
    for name in login.DESKTOP_VARIABLES:
        if name not in current:
            os.environ.pop(name, None)
        elif os.environ.get(name) != current[name]:
            os.environ[name] = current[name]


def display_server() -> str | None:
    """Wayland comes first: its sessions set DISPLAY too, but a grab there misses most windows."""
    if os.environ.get("WAYLAND_DISPLAY") and os.environ.get("XDG_SESSION_TYPE") != "x11":
        return "wayland"
    return "x11" if os.environ.get("DISPLAY") else None


def desktop_names() -> list[str]:
    """In lower case, most specific first: ["ubuntu", "gnome"]."""
    return os.environ.get("XDG_CURRENT_DESKTOP", "").lower().split(":")
