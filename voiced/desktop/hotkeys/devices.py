"""The hotkey straight from input devices (evdev): keyboards, pedals and headset buttons."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Any

from voiced.desktop.hotkeys.chord import Chords, KeyListener, listed
from voiced.errors import UsageError, VoicedError

FOLDER = Path("/dev/input")
RESCAN_INTERVAL = 1.0

_MODIFIERS = {"ctrl": "CTRL", "alt": "ALT", "shift": "SHIFT", "super": "META"}
_UP, _DOWN = 0, 1  # 2 is autorepeat


def key_code(key: str) -> int:
    name = key.upper()
    code = _import_evdev().ecodes.ecodes.get(
        name if name[:4] in ("KEY_", "BTN_") else f"KEY_{name}"
    )
    if code is None:
        raise UsageError(
            f"No key is called {key!r}; set the hotkey to a name that `evtest` "
            "shows, such as KEY_F9 or BTN_0."
        )
    return int(code)


def _import_evdev() -> Any:
    try:
        import evdev
    except ImportError:
        raise UsageError("evdev is not installed; install voiced with its `evdev` extra.") from None
    return evdev


async def hear(chords: Chords, device_name: str, listener: KeyListener) -> None:
    evdev = _import_evdev()
    keys = _Keys(evdev, chords, listener)
    readers: dict[asyncio.Task[None], Any] = {}
    try:
        while True:
            nodes = _nodes()
            known = {device.path for device in readers.values()}
            for device in await asyncio.to_thread(keys.open, nodes.keys() - known, device_name):
                readers[asyncio.create_task(keys.read(device))] = device
            if not readers:
                raise VoicedError(
                    f"No readable input device has {listed(chords)}; plug it in, check "
                    "desktop.hotkey_device, or let a udev rule give you access."
                )
            names = ", ".join(sorted({device.name for device in readers.values()}))
            listener.ready(f"{listed(chords)} (evdev: {names})")
            unplugged: set[asyncio.Task[None]] = set()
            while not unplugged and nodes == _nodes():
                unplugged, _ = await asyncio.wait(
                    readers, timeout=RESCAN_INTERVAL, return_when=asyncio.FIRST_COMPLETED
                )
            readers = {reader: device for reader, device in readers.items() if not reader.done()}
    finally:
        for reader in readers:
            reader.cancel()


def _nodes() -> dict[str, int]:
    """Device files with their change times, which move when udev grants access."""
    nodes = {}
    for node in FOLDER.glob("event*"):
        with suppress(OSError):
            nodes[str(node)] = node.stat().st_ctime_ns
    return nodes


class _Keys:
    def __init__(self, evdev: Any, chords: Chords, listener: KeyListener) -> None:
        self._evdev = evdev
        self._listener = listener
        # With shift held, shift+f9 must win over f9.
        longest_first = sorted(chords, key=lambda chord: -len(chord.modifiers))
        self._codes = {chord: key_code(chord.key) for chord in longest_first}
        self._modifiers = {
            modifier: {key_code(f"{side}{name}") for side in ("LEFT", "RIGHT")}
            for modifier, name in _MODIFIERS.items()
        }

    def open(self, paths: set[str], name: str) -> list[Any]:
        devices = []
        for path in paths:
            with suppress(OSError):
                device = self._evdev.InputDevice(path, readonly=True)
                keys = device.capabilities().get(self._evdev.ecodes.EV_KEY, ())
                if (
                    set(keys) & set(self._codes.values())
                    and name.casefold() in device.name.casefold()
                ):
                    devices.append(device)
                else:
                    device.close()
        return devices

    async def read(self, device: Any) -> None:
        """Until the device is unplugged."""
        held: set[int] = set()
        try:
            with suppress(OSError):
                while True:
                    for event in await device.async_read():
                        if event.type == self._evdev.ecodes.EV_KEY:
                            self._moved(event.code, event.value, held)
        finally:
            device.close()
            for code in tuple(held):
                self._moved(code, _UP, held)

    def _moved(self, code: int, value: int, held: set[int]) -> None:
        on_key = [chord for chord, own in self._codes.items() if own == code]
        if value == _DOWN:
            held.add(code)
            for chord in on_key:
                if all(self._modifiers[modifier] & held for modifier in chord.modifiers):
                    self._listener.moved(chord, True)
                    break
        elif value == _UP and code in held:
            held.remove(code)
            for chord in on_key:
                self._listener.moved(chord, False)
