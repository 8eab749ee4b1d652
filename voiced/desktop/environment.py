"""The graphical session that the daemon belongs to."""

import os
from contextlib import suppress

from dbus_fast import DBusError

from voiced.desktop.dbus import Remote, session_bus

APP_ID = "local.voiced.Voiced"  # the desktop entry's name, by which the portal knows voiced

_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_SESSION_TYPE", "XDG_CURRENT_DESKTOP")


def is_service() -> bool:
    return os.environ.get("SYSTEMD_EXEC_PID") == str(os.getpid())


async def adopt_current() -> None:
    """A service can start before the desktop and outlive it; systemd knows the present one."""
    with suppress(DBusError):
        async with session_bus() as connection:
            manager = Remote(connection, "org.freedesktop.systemd1", "/org/freedesktop/systemd1")
            assignments = await manager.property("org.freedesktop.systemd1.Manager", "Environment")
        current = dict(assignment.split("=", 1) for assignment in assignments)
        for name in _VARIABLES:
            if name not in current:
                os.environ.pop(name, None)
            elif os.environ.get(name) != current[name]:
                os.environ[name] = current[name]


def display_server() -> str | None:
    """Wayland comes first: its sessions set DISPLAY too, but a grab there misses most windows."""
    if os.environ.get("WAYLAND_DISPLAY") and os.environ.get("XDG_SESSION_TYPE") != "x11":
        return "wayland"
    return "x11" if os.environ.get("DISPLAY") else None
