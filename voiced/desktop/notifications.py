"""A desktop notification for each failure."""

import asyncio
import html
import logging
from typing import NoReturn

from dbus_fast import DBusError

from voiced.desktop.dbus import Remote, session_bus
from voiced.events import Bus, Event, Failure
from voiced.text import printable

log = logging.getLogger(__name__)

MAX_CHARACTERS = 1000
REMEMBERED = 16


async def notify_failures(bus: Bus) -> NoReturn:
    """Runs until cancelled. Without a session bus or a notification server it shows nothing."""
    waiting: asyncio.Queue[str] = asyncio.Queue(REMEMBERED)

    def collect(event: Event) -> None:
        if isinstance(event, Failure) and not waiting.full():
            # File names can hold bytes that are no text, and D-Bus carries only UTF-8.
            text = printable(event.message).encode(errors="replace").decode()
            waiting.put_nowait(text[:MAX_CHARACTERS])

    with bus.subscribed(collect):
        while True:
            first = await waiting.get()
            try:
                await _show_from(first, waiting)
            except DBusError as error:
                log.debug("No notification was shown: %s", error)


async def _show_from(message: str, waiting: asyncio.Queue[str]) -> None:
    """Shows this message and later ones, until the connection is lost."""
    shown: dict[str, int] = {}
    async with session_bus() as connection:
        server = Remote(
            connection, "org.freedesktop.Notifications", "/org/freedesktop/Notifications"
        )
        while True:
            shown[message] = await _show(server, message, replaces=shown.pop(message, 0))
            shown = dict(list(shown.items())[-REMEMBERED:])
            message = await waiting.get()


async def _show(server: Remote, message: str, replaces: int) -> int:
    (capabilities,) = await server.call("GetCapabilities")
    body = html.escape(message, quote=False) if "body-markup" in capabilities else message
    (number,) = await server.call(
        "Notify", "susssasa{sv}i", "voiced", replaces, "dialog-warning", "voiced", body, [], {}, -1
    )
    return int(number)
