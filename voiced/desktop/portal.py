"""The desktop's portals, through which programs ask for things on Wayland."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from dbus_fast import DBusError, Message, MessageType, Variant
from dbus_fast.aio import MessageBus

from voiced.desktop.dbus import Remote, session_bus
from voiced.desktop.environment import APP_ID
from voiced.errors import VoicedError

_BUS = "org.freedesktop.DBus"
_PORTAL = "org.freedesktop.portal.Desktop"
_REGISTRY = "org.freedesktop.host.portal.Registry"


@asynccontextmanager
async def connected(name: str) -> AsyncIterator["Portal"]:
    try:
        async with session_bus() as connection:
            portal = Portal(connection, f"org.freedesktop.portal.{name}")
            watch = asyncio.create_task(portal.watch_connection())
            try:
                await portal.introduce()
                yield portal
            finally:
                watch.cancel()
    except DBusError as error:
        raise VoicedError(f"The {name} portal is not available ({error}).") from None


class Portal:
    def __init__(self, connection: MessageBus, interface: str) -> None:
        self._interface = interface
        self._connection = connection
        self._remote = Remote(connection, _PORTAL, "/org/freedesktop/portal/desktop")
        self._signals: asyncio.Queue[Message | None] = asyncio.Queue()
        self._owner = ""

    async def watch_connection(self) -> None:
        with suppress(Exception):
            await self._connection.wait_for_disconnect()  # type: ignore[no-untyped-call]
        self._signals.put_nowait(None)

    async def introduce(self) -> None:
        # This must be the first call. Older portals lack it and need none; if a newer one
        # refuses it, the request that follows says so.
        with suppress(DBusError):
            await self._remote.call("Register", "sa{sv}", APP_ID, {}, interface=_REGISTRY)
        bus = Remote(self._connection, _BUS, "/org/freedesktop/DBus")
        self._connection.add_message_handler(self._collect)
        for rule in (f"sender='{_PORTAL}'", f"member='NameOwnerChanged',arg0='{_PORTAL}'"):
            await bus.call("AddMatch", "s", f"type='signal',{rule}")
        (self._owner,) = await bus.call("GetNameOwner", "s", _PORTAL)

    async def next_signal(self) -> Message:
        signal = await self._signals.get()
        if signal is None:
            raise VoicedError("The portal went away.")
        return signal

    async def request(self, method: str, signature: str, *body: Any) -> dict[str, Variant] | None:
        """The results, which may wait for the user's answer to a dialog; None if refused."""
        body[-1]["handle_token"] = Variant("s", method)
        (request,) = await self._remote.call(method, signature, *body, interface=self._interface)
        while (signal := await self.next_signal()).path != request:
            pass
        refused, results = signal.body
        return None if refused else dict(results)

    def _collect(self, message: Message) -> None:
        """Any program can send a signal, so only the portal's own count."""
        if message.message_type is not MessageType.SIGNAL:
            return
        if message.sender == self._owner:
            self._signals.put_nowait(message)
        elif message.sender == _BUS and message.body[:2] == [_PORTAL, self._owner]:
            self._signals.put_nowait(None)
