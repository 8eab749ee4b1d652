"""The desktop's portals, through which programs ask for things on Wayland."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from dbus_fast import DBusError, Message, MessageType, Variant
from dbus_fast.aio import MessageBus

from voiced.desktop import entry
from voiced.desktop.dbus import Remote, add_match, bus_daemon, owner_of, session_bus
from voiced.desktop.environment import APP_ID
from voiced.errors import VoicedError

# The portal takes a moment to notice a new desktop entry, and up to 4 s for a new folder.
REGISTER_TRIES = 25
REGISTER_INTERVAL = 0.2

_FAILED = "org.freedesktop.portal.Error.Failed"
_BUS = "org.freedesktop.DBus"
_PORTAL = "org.freedesktop.portal.Desktop"
_REGISTRY = "org.freedesktop.host.portal.Registry"


@asynccontextmanager
async def connected(name: str, *, anonymous: bool = False) -> AsyncIterator[Portal]:
    """The portal `name`. The desktop files its permissions under voiced, unless `anonymous`."""
    try:
        async with session_bus() as connection:
            portal = Portal(connection, f"org.freedesktop.portal.{name}")
            watch = asyncio.create_task(portal.watch_connection())
            try:
                if not anonymous:
                    await portal.register()
                await portal.subscribe()
                yield portal
            finally:
                watch.cancel()
    except DBusError as error:
        raise PortalUnavailableError(f"The {name} portal is not available ({error}).") from None


async def is_running(connection: MessageBus) -> bool:
    """Unlike any call to the portal, this does not start it."""
    (running,) = await bus_daemon(connection).call("NameHasOwner", "s", _PORTAL)
    return bool(running)


class PortalUnavailableError(VoicedError):
    """The desktop lacks this portal, or it does not answer."""


class Portal:
    def __init__(self, connection: MessageBus, interface: str) -> None:
        self._interface = interface
        self._connection = connection
        self._remote = Remote(connection, _PORTAL, "/org/freedesktop/portal/desktop")
        self._signals: asyncio.Queue[Message | None] = asyncio.Queue()
        self._owner = ""

    @property
    def connection(self) -> MessageBus:
        return self._connection

    async def watch_connection(self) -> None:
        with suppress(Exception):
            await self._connection.wait_for_disconnect()  # type: ignore[no-untyped-call]
        self._signals.put_nowait(None)

    async def register(self) -> None:
        """Must precede any request, or the desktop takes voiced for the terminal it runs in."""
        entry.ensure_installed()
        for tries_left in reversed(range(REGISTER_TRIES)):
            try:
                await self._remote.call("Register", "sa{sv}", APP_ID, {}, interface=_REGISTRY)
                return
            except DBusError as error:
                if error.type != _FAILED:  # portals before 1.20 have no registry
                    return
                if not tries_left:
                    raise VoicedError(
                        f"The portal does not accept the desktop entry ({error}); "
                        "run `voiced service install`."
                    ) from None
            await asyncio.sleep(REGISTER_INTERVAL)

    async def subscribe(self) -> None:
        self._connection.add_message_handler(self._collect)
        for rule in (f"sender='{_PORTAL}'", f"member='NameOwnerChanged',arg0='{_PORTAL}'"):
            await add_match(self._connection, rule)
        await self._remote.call("Ping", interface=f"{_BUS}.Peer")  # starts the portal if need be
        self._owner = await owner_of(self._connection, _PORTAL)

    async def version(self) -> int:
        """Fails where the desktop does not implement this portal."""
        return int(await self._remote.property(self._interface, "version"))

    async def next_signal(self) -> Message:
        signal = await self._signals.get()
        if signal is None:
            raise VoicedError("The portal went away.")
        return signal

    async def call(self, method: str, signature: str, *body: Any) -> list[Any]:
        """A method that answers at once."""
        return await self._remote.call(method, signature, *body, interface=self._interface)

    async def request(self, method: str, signature: str, *body: Any) -> dict[str, Variant] | None:
        """The results, which may wait for the user's answer to a dialog; None if refused."""
        body[-1]["handle_token"] = Variant("s", method)
        (request,) = await self.call(method, signature, *body)
        while (signal := await self.next_signal()).path != request:
            pass
        failed, results = signal.body
        # GNOME 48 reports a successful BindShortcuts as a failure, but with its results.
        return None if failed and "shortcuts" not in results else dict(results)

    def _collect(self, message: Message) -> None:
        """Any program can send a signal, so only the portal's own count."""
        if message.message_type is not MessageType.SIGNAL:
            return
        if message.sender == self._owner:
            self._signals.put_nowait(message)
        elif message.sender == _BUS and message.body[:2] == [_PORTAL, self._owner]:
            self._signals.put_nowait(None)
