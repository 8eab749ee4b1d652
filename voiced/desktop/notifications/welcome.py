"""Says once which key to hold, on a desktop that has no tray to show it."""

import asyncio
from typing import Literal

from pydantic import BaseModel

from voiced import paths
from voiced.config.sections.desktop import DesktopSettings
from voiced.control.controls import Controls
from voiced.desktop import hotkeys, tray
from voiced.desktop.key_advice import key_advice
from voiced.desktop.notifications.notifier import Notification, Notifier
from voiced.statefile import StateFile

RECHECK_INTERVAL = 2.0  # no event says that the key works, or that a server has appeared


class _Welcomed(BaseModel):
    version: Literal[1]


async def show_once(notifier: Notifier, controls: Controls, settings: DesktopSettings) -> None:
    record = StateFile(paths.state_dir, "welcomed.json", _Welcomed)
    if settings.hotkey.lower() == hotkeys.NONE or record.load():
        return
    while True:
        await asyncio.sleep(RECHECK_INTERVAL)
        status = controls.status()
        advice = key_advice(str(status["hotkey"]))
        if not advice or status["state"] in ("starting", "muted"):
            continue
        if settings.tray and await tray.is_available():
            return
        if await notifier.show(Notification("voiced is ready", advice)):
            await record.save(_Welcomed(version=1))
            return
