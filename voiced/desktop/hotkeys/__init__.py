"""The global push-to-talk keys.

Each way of hearing them runs until it fails. A VoicedError means that a later try may succeed,
a UsageError that the user has to act first.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from itertools import combinations

from voiced.config.sections.desktop import DesktopSettings
from voiced.control.controls import Controls
from voiced.desktop import environment
from voiced.desktop.hotkeys import devices, portal, x11
from voiced.desktop.hotkeys.chord import Chord, Chords, Listener
from voiced.errors import UsageError, VoicedError
from voiced.events import Bus, Failure
from voiced.request import PLAIN, Request

log = logging.getLogger(__name__)

NONE = "none"
FIRST_RETRY = 0.25
LONGEST_RETRY = 4.0


async def listen(
    settings: DesktopSettings,
    controls: Controls,
    bus: Bus,
    describe: Callable[[str], None] = lambda _: None,
    extra: Mapping[str, Request] = {},
) -> None:
    """Passes the key on until cancelled, or until no try can succeed. Never raises.

    `describe` is told what is in force, for `status`: "f9 (X11 grab)", "none" or "none: why".
    `extra` gives further chords, each with the purpose of what is said while it is held.
    """
    wanted = [(settings.hotkey, PLAIN), *extra.items()]
    keys = [(Chord.parse(text), purpose) for text, purpose in wanted if text.lower() != NONE]
    if not keys:
        describe(NONE)
        return
    describe(f"{NONE}: The desktop has not granted it yet.")
    chords = dict(keys)
    key = _Key(chords, controls, describe)
    while True:
        try:
            _refuse_twins([chord for chord, _ in keys])
            if environment.is_service():
                await environment.adopt_current()
            await hear(settings, chords, key)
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


def _refuse_twins(chords: list[Chord]) -> None:
    for one, other in combinations(chords, 2):
        if one.key == other.key and set(one.modifiers) == set(other.modifiers):
            raise UsageError(f"{one} is set as a hotkey twice; give each purpose its own.")


def is_off(settings: DesktopSettings) -> bool:
    return settings.hotkey.lower() == NONE


def way(settings: DesktopSettings) -> str:
    if settings.hotkey_via != "auto":
        return settings.hotkey_via
    server = environment.display_server()
    if server is None:
        raise VoicedError("There is no graphical session.")
    return "portal" if server == "wayland" else "x11"


async def hear(settings: DesktopSettings, chords: Chords, listener: Listener) -> None:
    match way(settings):
        case "portal":
            await portal.hear(chords, listener)
        case "x11":
            await x11.hear(chords, listener)
        case "evdev":
            await devices.hear(chords, settings.hotkey_device, listener)


class _Key:
    def __init__(self, chords: Chords, controls: Controls, describe: Callable[[str], None]) -> None:
        self._chords = chords
        self._controls = controls
        self._describe = describe
        self._description = NONE
        self._down: Chord | None = None
        self.retry = FIRST_RETRY

    def ready(self, description: str) -> None:
        self.retry = FIRST_RETRY
        self._announce(description)

    def moved(self, chord: Chord, down: bool) -> None:
        """Of keys that overlap, the later one counts."""
        if not down and chord != self._down:
            return
        self._down = chord if down else None
        try:
            if down:
                self._controls.press(time.monotonic(), self._chords[chord])
            else:
                self._controls.release(time.monotonic())
        except VoicedError as error:
            log.warning("%s", error)

    def lost(self, reason: str) -> None:
        if self._down:
            self.moved(self._down, down=False)
        self._announce(f"{NONE}: {reason}")

    def _announce(self, description: str) -> None:
        if description != self._description:
            self._description = description
            self._describe(description)
            log.info("Hotkey %s", description)
