"""A notification for each failure."""

import asyncio
from typing import NoReturn

from voiced.desktop.notifications.notifier import Notification, NotificationId, Notifier
from voiced.events import Bus, Event, Failure

MAX_CHARACTERS = 1000
REMEMBERED = 16


async def show(notifier: Notifier, bus: Bus) -> NoReturn:
    """A failure that repeats replaces its earlier notification."""
    waiting: asyncio.Queue[str] = asyncio.Queue(REMEMBERED)
    shown: dict[str, NotificationId | None] = {}

    def collect(event: Event) -> None:
        if isinstance(event, Failure) and not waiting.full():
            waiting.put_nowait(event.message[:MAX_CHARACTERS])

    with bus.subscribed(collect):
        while True:
            message = await waiting.get()
            earlier = shown.pop(message, None)
            shown[message] = await notifier.show(Notification("voiced", message), earlier)
            shown = dict(list(shown.items())[-REMEMBERED:])
