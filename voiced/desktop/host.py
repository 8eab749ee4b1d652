"""The desktop that voiced runs on, as its skills see it."""

import asyncio
from collections.abc import Awaitable, Sequence

from voiced.desktop import applications, battery, launcher, media, screen_lock, volume
from voiced.skills.desktop.interface import (
    Application,
    Battery,
    Desktop,
    LaunchResult,
    LockResult,
    MediaKey,
    Track,
    Volume,
)


class HostDesktop(Desktop):
    def volume(self) -> Awaitable[Volume | None]:
        return volume.read()

    def set_volume(self, wanted: Volume) -> Awaitable[Volume | None]:
        return volume.write(wanted)

    async def is_playing(self) -> bool:
        track = await media.track()
        return bool((track and track.is_playing) or await volume.others_are_playing())

    async def press(self, key: MediaKey) -> bool:
        return await media.control(key)

    async def track(self) -> Track | None:
        return await media.track()

    def applications(self) -> Sequence[Application]:
        return applications.installed()

    async def launch(self, application: Application) -> LaunchResult:
        return await launcher.launch(application)

    async def lock_screen(self) -> LockResult:
        return await screen_lock.lock()

    async def battery(self) -> Battery | None:
        return await asyncio.to_thread(battery.read)
