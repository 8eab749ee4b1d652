"""The client of the desktop's notification server."""

import asyncio
import html
import logging
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field

from dbus_fast import DBusError, Message, MessageType, Variant
from dbus_fast.aio import MessageBus

from voiced.desktop import entry
from voiced.desktop.dbus import Remote, add_match, owner_of, session_bus
from voiced.desktop.environment import APP_ID
from voiced.text import printable

log = logging.getLogger(__name__)

_SERVICE = "org.freedesktop.Notifications"
_PATH = "/org/freedesktop/Notifications"
_NORMAL = 1
_CRITICAL = 2
_USUAL_TIME = -1
_FOR_EVER = 0

Buttons = Mapping[str, Callable[[], object]]  # by label


@dataclass(frozen=True)
class Notification:
    summary: str
    body: str  # plain text
    buttons: Buttons = field(default_factory=dict)


@dataclass(frozen=True)
class NotificationId:
    """A restarted server counts from 1 again, so the number alone will not do."""

    server: str  # its unique name on the bus
    number: int


class Notifier:
    """Keeps one connection, since GNOME removes a program's notifications when that closes."""

    def __init__(self) -> None:
        self._stack = AsyncExitStack()
        self._connection: MessageBus | None = None
        self._connecting = asyncio.Lock()
        self._buttons: dict[NotificationId, Buttons] = {}

    async def aclose(self) -> None:
        await self._stack.aclose()

    async def show(
        self, notification: Notification, replaces: NotificationId | None = None
    ) -> NotificationId | None:
        """None if it was not shown."""
        try:
            return await self._show(notification, replaces)
        except DBusError as error:
            log.debug("No notification was shown: %s", error)
            return None

    async def withdraw(self, shown: NotificationId) -> None:
        self._buttons.pop(shown, None)
        with suppress(DBusError):
            server = Remote(await self._connect(), shown.server, _PATH)
            await server.call("CloseNotification", "u", shown.number, interface=_SERVICE)

    async def _show(
        self, notification: Notification, replaces: NotificationId | None
    ) -> NotificationId:
        connection = await self._connect()
        # The first call may start the server. Later ones go to that very process.
        (capabilities,) = await Remote(connection, _SERVICE, _PATH).call("GetCapabilities")
        server = await owner_of(connection, _SERVICE)
        # File names can hold bytes that are no text, and D-Bus carries only UTF-8.
        body = printable(notification.body).encode(errors="replace").decode()
        # Nobody should answer a question that they cannot read.
        buttons = notification.buttons if {"actions", "body"} <= set(capabilities) else {}
        hints = {
            "desktop-entry": Variant("s", APP_ID),
            # Only a critical one stays up, shows during Do Not Disturb, and is unfolded on GNOME.
            "urgency": Variant("y", _CRITICAL if buttons else _NORMAL),
        }
        (number,) = await Remote(connection, server, _PATH).call(
            "Notify",
            "susssasa{sv}i",
            "voiced",
            replaces.number if replaces and replaces.server == server else 0,
            entry.ICON.as_uri(),
            notification.summary,
            html.escape(body, quote=False) if "body-markup" in capabilities else body,
            [part for label in buttons for part in (label, label)],  # each key, then its label
            hints,
            _FOR_EVER if buttons else _USUAL_TIME,
            interface=_SERVICE,
        )
        shown = NotificationId(server, number)
        if buttons:
            self._buttons[shown] = buttons
        return shown

    async def _connect(self) -> MessageBus:
        async with self._connecting:
            if not (self._connection and self._connection.connected):
                await self._stack.aclose()
                self._buttons.clear()  # a new bus gives out the same names again
                connection = await self._stack.enter_async_context(session_bus())
                connection.add_message_handler(self._on_message)
                await add_match(connection, f"sender='{_SERVICE}'")
                self._connection = connection
            return self._connection

    def _on_message(self, message: Message) -> None:
        """Any program can send a signal, so only those of the notification's own server count."""
        if message.message_type is not MessageType.SIGNAL or message.interface != _SERVICE:
            return
        match message.member, message.body:
            case "ActionInvoked", [int(number), str(key)]:
                buttons = self._buttons.get(NotificationId(str(message.sender), number), {})
                if key in buttons:
                    buttons[key]()
            case "NotificationClosed", [int(number), _]:
                self._buttons.pop(NotificationId(str(message.sender), number), None)
