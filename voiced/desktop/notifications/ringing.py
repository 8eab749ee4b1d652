"""A notification with Stop and Snooze for each alert that rings, and one if it is missed."""

import asyncio
from functools import partial
from typing import NoReturn

from voiced.control.controls import Controls
from voiced.desktop.notifications.approvals import withdraw_at_shutdown
from voiced.desktop.notifications.notifier import Notification, NotificationId, Notifier
from voiced.events import Bus, Event, RingingEnded, RingingStarted


async def show(notifier: Notifier, controls: Controls, bus: Bus) -> NoReturn:
    events: asyncio.Queue[RingingStarted | RingingEnded] = asyncio.Queue()
    ringing: dict[str, NotificationId] = {}

    def collect(event: Event) -> None:
        if isinstance(event, RingingStarted | RingingEnded):
            events.put_nowait(event)

    try:
        with bus.subscribed(collect):
            while True:
                event = await events.get()
                if earlier := ringing.pop(event.alert_id, None):
                    await notifier.withdraw(earlier)
                if isinstance(event, RingingStarted):
                    if shown := await notifier.show(_with_buttons(event, controls)):
                        ringing[event.alert_id] = shown
                elif event.missed:
                    await notifier.show(Notification("Missed", event.text))
    finally:
        await withdraw_at_shutdown(notifier, ringing.values())


def _with_buttons(event: RingingStarted, controls: Controls) -> Notification:
    buttons = {
        "Stop": partial(controls.stop_ringing, event.alert_id),
        "Snooze": partial(controls.snooze, event.alert_id),
    }
    return Notification(event.kind.capitalize(), event.text, buttons)
