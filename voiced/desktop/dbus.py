"""D-Bus, with everything that can go wrong on it raised as DBusError."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import Any

from dbus_fast import DBusError, ErrorType, Message, MessageType
from dbus_fast.aio import MessageBus
from dbus_fast.errors import DBusFastError

CALL_TIMEOUT = 25.0  # as in libdbus: the call may have to start its service


@asynccontextmanager
async def _as_dbus_error() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(CALL_TIMEOUT):
            yield
    except (OSError, EOFError, DBusFastError) as error:
        raise DBusError(ErrorType.DISCONNECTED, "the session bus does not answer") from error


def session_bus() -> AbstractAsyncContextManager[MessageBus]:
    runtime = os.environ.get("XDG_RUNTIME_DIR", f"/run/user/{os.getuid()}")
    return _connected(os.environ.get("DBUS_SESSION_BUS_ADDRESS") or f"unix:path={runtime}/bus")


def system_bus() -> AbstractAsyncContextManager[MessageBus]:
    usual = "unix:path=/run/dbus/system_bus_socket"
    return _connected(os.environ.get("DBUS_SYSTEM_BUS_ADDRESS") or usual)


@asynccontextmanager
async def _connected(address: str) -> AsyncIterator[MessageBus]:
    async with _as_dbus_error():
        connection = await MessageBus(address).connect()
    try:
        yield connection
    finally:
        connection.disconnect()


@dataclass(frozen=True)
class Remote:
    """An object of some service. Its own interface is taken to be named like the service."""

    connection: MessageBus
    service: str
    path: str

    async def call(
        self, method: str, signature: str = "", *body: object, interface: str = ""
    ) -> list[Any]:
        message = Message(
            self.service,
            self.path,
            interface or self.service,
            method,
            signature=signature,
            body=list(body),
        )
        async with _as_dbus_error():
            reply = await self.connection.call(message)
        if reply.message_type is MessageType.ERROR:
            raise DBusError(str(reply.error_name), reply.body[0] if reply.body else "refused")
        return list(reply.body)

    async def property(self, interface: str, name: str) -> Any:
        properties = "org.freedesktop.DBus.Properties"
        (variant,) = await self.call("Get", "ss", interface, name, interface=properties)
        return variant.value


async def owner_of(connection: MessageBus, service: str) -> str:
    """The unique name of the process that provides the service. This does not start it."""
    (owner,) = await bus_daemon(connection).call("GetNameOwner", "s", service)
    return str(owner)


async def add_match(connection: MessageBus, rule: str) -> None:
    """Subscribes to the signals that the rule describes."""
    await bus_daemon(connection).call("AddMatch", "s", f"type='signal',{rule}")


def bus_daemon(connection: MessageBus) -> Remote:
    return Remote(connection, "org.freedesktop.DBus", "/org/freedesktop/DBus")
