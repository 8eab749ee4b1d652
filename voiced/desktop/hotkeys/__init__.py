"""The global push-to-talk keys.

Each back end (portal, X11, evdev) runs until it fails. A VoicedError means that a later try may
succeed, a UsageError that the user has to act first.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import combinations

from voiced.config import Settings
from voiced.config.sections.desktop import DesktopSettings
from voiced.control.controls import Controls
from voiced.desktop import environment
from voiced.desktop.hotkeys import devices, portal, x11
from voiced.desktop.hotkeys.chord import NONE, Chord, Chords, KeyListener, KeyTakenError
from voiced.errors import UsageError, VoicedError
from voiced.events import Bus, Failure
from voiced.request import DEFAULT_OPTIONS, TurnOptions

log = logging.getLogger(__name__)

__all__ = ["NONE", "all_chords", "backend", "check_keys", "extra_keys", "hear", "listen"]

FIRST_RETRY = 0.25
LONGEST_RETRY = 4.0


async def listen(
    settings: DesktopSettings,
    controls: Controls,
    bus: Bus,
    describe: Callable[[str], None] = lambda _: None,
    extra: Mapping[str, TurnOptions] = {},
) -> None:
    """Passes the key on until cancelled, or until no try can succeed. Never raises.

    `describe` is told what is in force, for `status`: "f9 (X11 grab)", "none" or "none: why".
    `extra` gives further chords, each with the options for what is said while it is held.
    """
    keys = _parsed(settings, extra)
    if not keys:
        describe(NONE)
        return
    describe(f"{NONE}: The desktop has not granted it yet; answer its dialog.")
    chords = dict(keys)
    relay = _Relay(chords, controls, bus, describe)
    while True:
        try:
            _refuse_duplicates([chord for chord, _ in keys])
            await environment.adopt_current()
            await hear(settings, chords, relay)
        except UsageError as error:
            relay.lost(str(error))
            bus.publish(Failure(str(error)))
            return
        except VoicedError as error:
            if relay.lost(str(error)) and isinstance(error, KeyTakenError):
                bus.publish(Failure(str(error)))
        except Exception as error:  # desktops vary, and the daemon is of use without its key
            log.debug("The hotkey failed", exc_info=True)
            relay.lost(f"It failed with {error!r}.")
        await asyncio.sleep(relay.next_retry())


def extra_keys(settings: Settings) -> dict[str, TurnOptions]:
    """The hotkeys besides the main one, and what each is for."""
    keys = {each.hotkey: TurnOptions(profile=name) for name, each in settings.profiles.items()}
    keys[settings.desktop.dictate_hotkey] = TurnOptions(dictate=True)
    return {key: options for key, options in keys.items() if key.lower() != NONE}


def check_keys(settings: Settings) -> None:
    """Raises a UsageError for a key that has no such name, or that is set twice."""
    desktop = settings.desktop
    texts = [desktop.hotkey, desktop.dictate_hotkey]
    texts += [profile.hotkey for profile in settings.profiles.values()]
    chords = [Chord.parse(text) for text in texts if text.lower() != NONE]
    _refuse_duplicates(chords)
    for chord in chords:
        if desktop.hotkey_via == "evdev":
            devices.key_code(chord.key)
        else:
            chord.keysym()


def all_chords(settings: DesktopSettings, extra: Mapping[str, TurnOptions]) -> Chords:
    return dict(_parsed(settings, extra))


def _parsed(
    settings: DesktopSettings, extra: Mapping[str, TurnOptions]
) -> list[tuple[Chord, TurnOptions]]:
    wanted = [(settings.hotkey, DEFAULT_OPTIONS), *extra.items()]
    return [(Chord.parse(text), options) for text, options in wanted if text.lower() != NONE]


def _refuse_duplicates(chords: list[Chord]) -> None:
    for one, other in combinations(chords, 2):
        if one.is_same(other):
            raise UsageError(f"{one} is set as a hotkey twice; give each use its own.")


def backend(settings: DesktopSettings) -> str:
    if settings.hotkey_via != "auto":
        return settings.hotkey_via
    server = environment.display_server()
    if server is None:
        raise VoicedError("There is no graphical session.")
    return "portal" if server == "wayland" else "x11"


async def hear(settings: DesktopSettings, chords: Chords, listener: KeyListener) -> None:
    match backend(settings):
        case "portal":
            await portal.hear(chords, listener)
        case "x11":
            await x11.hear(chords, listener)
        case "evdev":
            await devices.hear(chords, settings.hotkey_device, listener)


class _Relay:
    """Passes a back end's key events to the daemon, and its state to `describe`."""

    def __init__(
        self, chords: Chords, controls: Controls, bus: Bus, describe: Callable[[str], None]
    ) -> None:
        self._chords = chords
        self._controls = controls
        self._bus = bus
        self._describe = describe
        self._description = NONE
        self._down: Chord | None = None
        self._retry = FIRST_RETRY

    def ready(self, description: str) -> None:
        self._retry = FIRST_RETRY
        _, _, fault = description.partition(f"{NONE}: ")
        if fault and description != self._description:
            self._bus.publish(Failure(fault))
        self._announce(description)

    def moved(self, chord: Chord, down: bool, at: float | None = None) -> None:
        """Of keys that overlap, the later one counts."""
        if not down and chord != self._down:
            return
        self._down = chord if down else None
        at = time.monotonic() if at is None else at
        with _logging_refusals():
            if down:
                self._controls.press(at, self._chords[chord])
            else:
                self._controls.release(at)

    def maybe_released(self, chord: Chord, at: float) -> None:
        if chord == self._down:
            with _logging_refusals():
                self._controls.release_unsure(at)

    def lost(self, reason: str) -> bool:
        """Whether the reason is news."""
        if self._down:
            self.moved(self._down, down=False)
        before = self._description
        self._announce(f"{NONE}: {reason}")
        return self._description != before

    def next_retry(self) -> float:
        """Seconds to wait, which double until a try succeeds."""
        wait = self._retry
        self._retry = min(2 * wait, LONGEST_RETRY)
        return wait

    def _announce(self, description: str) -> None:
        if description != self._description:
            self._description = description
            self._describe(description)
            log.info("Hotkey %s", description)


@contextmanager
def _logging_refusals() -> Iterator[None]:
    try:
        yield
    except VoicedError as error:
        log.warning("%s", error)
