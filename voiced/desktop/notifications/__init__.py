"""Desktop notifications: tool calls that wait, ringing, the first start, and failures."""

import asyncio
from contextlib import aclosing

from voiced.config.sections.desktop import DesktopSettings
from voiced.control.controls import Controls
from voiced.desktop.notifications import approvals, ringing, welcome
from voiced.desktop.notifications.notifier import Notifier
from voiced.events import Bus


async def show(settings: DesktopSettings, controls: Controls, bus: Bus) -> None:
    """A session's, until cancelled. Without a bus or a notification server it shows nothing."""
    async with aclosing(Notifier()) as notifier, asyncio.TaskGroup() as group:
        group.create_task(approvals.show(notifier, controls, bus))
        group.create_task(ringing.show(notifier, controls, bus))
        group.create_task(welcome.show_once(notifier, controls, settings))
