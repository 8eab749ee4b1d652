"""Locks the screen, through the desktop's screen saver or else through logind."""

import asyncio
from contextlib import suppress

from dbus_fast import DBusError

from voiced.desktop.dbus import Remote, session_bus, system_bus
from voiced.skills.desktop.interface import LockResult

TIMEOUT_S = 3.0
_POLL_S = 0.05

# GNOME has the first too, but answers that Lock is not implemented.
_SCREEN_SAVERS = {
    "org.freedesktop.ScreenSaver": "/org/freedesktop/ScreenSaver",
    "org.gnome.ScreenSaver": "/org/gnome/ScreenSaver",
}
_SESSION = "org.freedesktop.login1.Session"


async def lock() -> LockResult:
    for service, path in _SCREEN_SAVERS.items():
        with suppress(DBusError, TimeoutError):
            async with asyncio.timeout(TIMEOUT_S), session_bus() as connection:
                await Remote(connection, service, path).call("Lock")
                return "locked"
    return await _lock_session()


async def _lock_session() -> LockResult:
    """logind only sends a signal, and succeeds even if no locker listens."""
    result: LockResult = "not_locked"
    with suppress(DBusError, TimeoutError):
        async with asyncio.timeout(TIMEOUT_S), system_bus() as connection:
            # For a service, which is in no session, "auto" is the user's graphical one.
            path = "/org/freedesktop/login1/session/auto"
            session = Remote(connection, "org.freedesktop.login1", path)
            await session.call("Lock", interface=_SESSION)
            result = "lock_unconfirmed"
            while not await session.property(_SESSION, "LockedHint"):  # noqa: ASYNC110
                await asyncio.sleep(_POLL_S)
            result = "locked"
    return result
