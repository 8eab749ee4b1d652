"""A tray item that shows the state, with a menu: a StatusNotifierItem and its dbusmenu."""

import asyncio
import logging
from contextlib import suppress
from typing import NoReturn

from dbus_fast import DBusError, Message
from dbus_fast.aio import MessageBus

from voiced.control.controls import Controls
from voiced.desktop.dbus import Remote, add_match, owner_of, session_bus
from voiced.desktop.tray.item import ITEM_PATH, TrayItem
from voiced.desktop.tray.menu import MENU_PATH, TrayMenu
from voiced.events import Bus, Event, StateChanged

log = logging.getLogger(__name__)

RECHECK_INTERVAL = 2.0

_WATCHER = "org.kde.StatusNotifierWatcher"


async def show(controls: Controls, bus: Bus) -> NoReturn:
    """Runs until cancelled. The session bus and the tray may come and go meanwhile."""
    while True:
        with suppress(DBusError):
            async with session_bus() as connection:
                await _serve(connection, controls, bus)
        await asyncio.sleep(RECHECK_INTERVAL)


async def is_available() -> bool:
    with suppress(DBusError):
        async with session_bus() as connection:
            return bool(await owner_of(connection, _WATCHER))
    return False


async def _serve(connection: MessageBus, controls: Controls, bus: Bus) -> None:
    """Until the connection is lost."""
    item = TrayItem(controls)
    menu = TrayMenu(controls)
    connection.export(ITEM_PATH, item)
    connection.export(MENU_PATH, menu)
    unregistered = asyncio.Event()
    unregistered.set()

    def on_message(message: Message) -> None:
        match message.member, message.body:
            case "NameOwnerChanged", [name, _, new_owner] if name == _WATCHER and new_owner:
                unregistered.set()

    def refresh(event: Event) -> None:
        if isinstance(event, StateChanged) and connection.connected:
            item.refresh()
            menu.refresh()

    connection.add_message_handler(on_message)
    await add_match(connection, f"member='NameOwnerChanged',arg0='{_WATCHER}'")
    with bus.subscribed(refresh):
        while connection.connected:
            if unregistered.is_set():
                unregistered.clear()
                await _register(connection)
            item.refresh()  # no event tells of the hotkey
            with suppress(TimeoutError):
                async with asyncio.timeout(RECHECK_INTERVAL):
                    await unregistered.wait()


async def _register(connection: MessageBus) -> None:
    try:
        watcher = Remote(connection, await owner_of(connection, _WATCHER), "/StatusNotifierWatcher")
        await watcher.call(
            "RegisterStatusNotifierItem", "s", connection.unique_name, interface=_WATCHER
        )
    except DBusError as error:
        log.debug("There is no tray: %s", error)
