"""The hotkey through the desktop's GlobalShortcuts portal, as on Wayland."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from dbus_fast import DBusError, Message, MessageType, Variant
from dbus_fast.aio import MessageBus

from voiced.desktop.dbus import Remote, session_bus
from voiced.desktop.hotkeys.chord import Chord, Listener
from voiced.desktop.session import APP_ID
from voiced.errors import UsageError, VoicedError

SHORTCUT_ID = "talk"

_BUS = "org.freedesktop.DBus"
_PORTAL = "org.freedesktop.portal.Desktop"
_SHORTCUTS = "org.freedesktop.portal.GlobalShortcuts"
_REGISTRY = "org.freedesktop.host.portal.Registry"
_MODIFIERS = {"ctrl": "CTRL", "alt": "ALT", "shift": "SHIFT", "super": "LOGO"}


async def hear(chord: Chord, listener: Listener) -> None:
    trigger = "+".join((*(_MODIFIERS[name] for name in chord.modifiers), chord.keysym()[0]))
    async with _connected() as portal:
        session = await portal.create_session()
        listener.ready(_describe(await portal.bind(session, trigger)))
        while True:
            signal = await portal.next_signal()
            match signal.member, signal.body:
                case "Activated" | "Deactivated", [_, shortcut, *_] if shortcut == SHORTCUT_ID:
                    listener.moved(signal.member == "Activated")
                case "ShortcutsChanged", [_, shortcuts]:
                    listener.ready(_describe(shortcuts))
                case "Closed", _ if signal.path == session:
                    raise VoicedError("The desktop closed the shortcut's session.")


async def probe() -> None:
    """Raises unless the portal would take a shortcut. The user sees no dialog."""
    async with _connected() as portal:
        await portal.create_session()


def _describe(shortcuts: list[tuple[str, dict[str, Variant]]]) -> str:
    """The desktop has the last word on the key."""
    trigger = dict(shortcuts).get(SHORTCUT_ID, {}).get("trigger_description")
    return f"{trigger.value if trigger and trigger.value else 'as set in the desktop'} (portal)"


@asynccontextmanager
async def _connected() -> AsyncIterator["_Portal"]:
    try:
        async with session_bus() as connection:
            portal = _Portal(connection)
            watch = asyncio.create_task(portal.watch_connection())
            try:
                await portal.introduce()
                yield portal
            finally:
                watch.cancel()
    except DBusError as error:
        raise VoicedError(f"The GlobalShortcuts portal is not available ({error}).") from None


class _Portal:
    def __init__(self, connection: MessageBus) -> None:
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
        # refuses it, creating the session says so.
        with suppress(DBusError):
            await self._remote.call("Register", "sa{sv}", APP_ID, {}, interface=_REGISTRY)
        bus = Remote(self._connection, _BUS, "/org/freedesktop/DBus")
        self._connection.add_message_handler(self._collect)
        for rule in (f"sender='{_PORTAL}'", f"member='NameOwnerChanged',arg0='{_PORTAL}'"):
            await bus.call("AddMatch", "s", f"type='signal',{rule}")
        (self._owner,) = await bus.call("GetNameOwner", "s", _PORTAL)

    async def create_session(self) -> str:
        options = {"session_handle_token": Variant("s", "voiced")}
        results = await self._request("CreateSession", "a{sv}", options)
        if results is None:
            raise VoicedError("The portal refused a session; run `voiced service install`.")
        return str(results["session_handle"].value)

    async def bind(self, session: str, trigger: str) -> Any:
        wish = {
            "description": Variant("s", "Hold to talk"),
            "preferred_trigger": Variant("s", trigger),
        }
        results = await self._request(
            "BindShortcuts", "oa(sa{sv})sa{sv}", session, [(SHORTCUT_ID, wish)], "", {}
        )
        if results is None:  # asking again would put the dialog up again
            raise UsageError(
                "The desktop did not grant the hotkey; restart voiced to be asked again, "
                'or set desktop.hotkey to "none".'
            )
        return results["shortcuts"].value if "shortcuts" in results else []

    async def next_signal(self) -> Message:
        signal = await self._signals.get()
        if signal is None:
            raise VoicedError("The portal went away.")
        return signal

    async def _request(self, method: str, signature: str, *body: Any) -> dict[str, Variant] | None:
        """The results, which may wait for the user's answer to a dialog; None if refused."""
        body[-1]["handle_token"] = Variant("s", method)
        (request,) = await self._remote.call(method, signature, *body, interface=_SHORTCUTS)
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
