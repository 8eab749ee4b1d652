"""A notification for each failure."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from typing import NoReturn

from voiced.desktop.notifications.notifier import Notification, NotificationId, Notifier
from voiced.events import Bus, Event, Failure

MAX_CHARACTERS = 1000
REMEMBERED = 16


async def show(bus: Bus, is_wanted: Callable[[], bool]) -> NoReturn:
    """Runs between sessions too, where a reload fails. A repeat replaces its notification."""
    waiting: asyncio.Queue[str] = asyncio.Queue(REMEMBERED)
    shown: dict[str, NotificationId | None] = {}

    def collect(event: Event) -> None:
        if isinstance(event, Failure) and is_wanted() and not waiting.full():
            waiting.put_nowait(event.message[:MAX_CHARACTERS])

    async with aclosing(Notifier()) as notifier:
        with bus.subscribed(collect):
            while True:
                message = await waiting.get()
                earlier = shown.pop(message, None)
                shown[message] = await notifier.show(Notification("voiced", message), earlier)
                shown = dict(list(shown.items())[-REMEMBERED:])
