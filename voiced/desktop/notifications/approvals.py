"""A notification with Allow and Decline for each tool call that waits."""

import asyncio
import textwrap
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import NoReturn

from voiced.control.controls import Controls
from voiced.desktop.notifications.notifier import Notification, NotificationId, Notifier
from voiced.events import ApprovalEnded, ApprovalRequested, Bus, Event

# GNOME shows six lines, each of which holds this many of the widest letters.
MAX_LINES = 6
LINE_LENGTH = 30
SHUTDOWN_TIMEOUT = 1.0


async def show(notifier: Notifier, controls: Controls, bus: Bus) -> NoReturn:
    events: asyncio.Queue[ApprovalRequested | ApprovalEnded] = asyncio.Queue()
    waiting: dict[str, NotificationId] = {}

    def collect(event: Event) -> None:
        if isinstance(event, ApprovalRequested | ApprovalEnded):
            events.put_nowait(event)

    try:
        with bus.subscribed(collect):
            while True:
                event = await events.get()
                if isinstance(event, ApprovalRequested):
                    if shown := await notifier.show(_question(event, controls)):
                        waiting[event.call_id] = shown
                elif event.call_id in waiting:
                    await notifier.withdraw(waiting[event.call_id])
                    del waiting[event.call_id]
    finally:
        await withdraw_at_shutdown(notifier, waiting.values())


async def withdraw_at_shutdown(notifier: Notifier, shown: Iterable[NotificationId]) -> None:
    """Their buttons would do nothing once the daemon has gone."""
    with suppress(TimeoutError):
        async with asyncio.timeout(SHUTDOWN_TIMEOUT):
            for each in shown:
                await notifier.withdraw(each)


def _question(request: ApprovalRequested, controls: Controls) -> Notification:
    buttons = {
        "Allow": partial(controls.approve, request.call_id),
        "Decline": partial(controls.decline, request.call_id),
    }
    text = " ".join(request.read_back.split())
    lines = textwrap.wrap(text, LINE_LENGTH, drop_whitespace=False)
    if len(lines) <= MAX_LINES:
        return Notification("Allow this tool call?", text, buttons)
    start = "".join(lines[:MAX_LINES]).rstrip()
    return Notification("Allow? Only the start is shown", f"{start}…", buttons)
