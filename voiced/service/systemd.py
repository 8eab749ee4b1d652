"""Tells systemd how the daemon is doing. Outside a service, all of this does nothing."""

import asyncio
import logging
import os
import socket
import time
from collections.abc import Callable

from voiced.events import Bus, Event, StateChanged

log = logging.getLogger(__name__)

EXTENSION = 30.0


def notify(*assignments: str) -> None:
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    if address.startswith("@"):
        address = f"\0{address[1:]}"
    try:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as connection:
            connection.sendto("\n".join(assignments).encode(), socket.MSG_DONTWAIT, address)
    except OSError as error:
        log.debug("systemd was not notified: %s", error)


def reloading() -> None:
    """The reload counts as done at the next state other than `starting`."""
    notify("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")


def stopping() -> None:
    notify("STOPPING=1")


async def report(bus: Bus, alive: Callable[[], bool]) -> None:
    """Follows the state, and feeds the watchdog while `alive`. Start it before the models load.

    The daemon is ready in every state but `starting`, which may last as long as a download does.
    """
    if "NOTIFY_SOCKET" not in os.environ:
        return
    starting = True

    def follow(event: Event) -> None:
        nonlocal starting
        if isinstance(event, StateChanged):
            starting = event.state == "starting"
            notify(f"STATUS={event.state}", *([] if starting else ["READY=1"]))

    watchdog = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6
    with bus.subscribed(follow):
        notify("STATUS=starting")
        while True:
            if starting:
                notify(f"EXTEND_TIMEOUT_USEC={EXTENSION * 1e6:.0f}")
            if watchdog and (starting or alive()):  # a reload is watched, and has no audio yet
                notify("WATCHDOG=1")
            await asyncio.sleep(min(watchdog or EXTENSION, EXTENSION) / 4)
