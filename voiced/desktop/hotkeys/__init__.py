"""The global push-to-talk key.

Each way of hearing it runs until it fails. A VoicedError means that a later try may succeed,
a UsageError that the user has to act first.
"""

import asyncio
import logging
import time
from collections.abc import Callable

from voiced.config.desktop import DesktopSettings
from voiced.desktop import session
from voiced.desktop.controls import Controls
from voiced.desktop.hotkeys import devices, portal, x11
from voiced.desktop.hotkeys.chord import Chord, Listener
from voiced.errors import UsageError, VoicedError
from voiced.events import Bus, Failure

log = logging.getLogger(__name__)

NONE = "none"
FIRST_RETRY = 0.25
LONGEST_RETRY = 4.0


async def listen(
    settings: DesktopSettings,
    controls: Controls,
    bus: Bus,
    describe: Callable[[str], None] = lambda _: None,
) -> None:
    """Passes the key on until cancelled, or until no try can succeed. Never raises.

    `describe` is told what is in force, for `status`: "f9 (X11 grab)", "none" or "none: why".
    """
    if is_off(settings):
        describe(NONE)
        return
    describe(f"{NONE}: The desktop has not granted it yet.")
    key = _Key(controls, describe)
    while True:
        try:
            if session.is_service():
                await session.adopt_current()
            await hear(settings, key)
        except UsageError as error:
            key.lost(str(error))
            bus.publish(Failure(str(error)))
            return
        except VoicedError as error:
            key.lost(str(error))
        except Exception as error:  # desktops vary, and the daemon is of use without its key
            log.debug("The hotkey failed", exc_info=True)
            key.lost(f"It failed with {error!r}.")
        await asyncio.sleep(key.retry)
        key.retry = min(2 * key.retry, LONGEST_RETRY)


def is_off(settings: DesktopSettings) -> bool:
    return settings.hotkey.lower() == NONE


def way(settings: DesktopSettings) -> str:
    if settings.hotkey_via != "auto":
        return settings.hotkey_via
    server = session.display_server()
    if server is None:
        raise VoicedError("There is no graphical session.")
    return "portal" if server == "wayland" else "x11"


async def hear(settings: DesktopSettings, listener: Listener) -> None:
    chord = Chord.parse(settings.hotkey)
    match way(settings):
        case "portal":
            await portal.hear(chord, listener)
        case "x11":
            await x11.hear(chord, listener)
        case "evdev":
            await devices.hear(chord, settings.hotkey_device, listener)


class _Key:
    def __init__(self, controls: Controls, describe: Callable[[str], None]) -> None:
        self._controls = controls
        self._describe = describe
        self._description = NONE
        self._down = False
        self.retry = FIRST_RETRY

    def ready(self, description: str) -> None:
        self.retry = FIRST_RETRY
        self._announce(description)

    def moved(self, down: bool) -> None:
        if not (down or self._down):
            return
        self._down = down
        try:
            (self._controls.press if down else self._controls.release)(time.monotonic())
        except VoicedError as error:
            log.warning("%s", error)

    def lost(self, reason: str) -> None:
        self.moved(down=False)
        self._announce(f"{NONE}: {reason}")

    def _announce(self, description: str) -> None:
        if description != self._description:
            self._description = description
            self._describe(description)
            log.info("Hotkey %s", description)
