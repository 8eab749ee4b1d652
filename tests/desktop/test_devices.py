"""Making a real input device takes root, so pipes carry the kernel's event records instead."""

import os
import struct
from pathlib import Path

import evdev
import pytest
from evdev.ecodes import BTN_0, EV_KEY, KEY_A, KEY_RIGHTCTRL, KEY_SPACE
from evdev.eventio_async import EventIO

from tests.support.controls import until
from voiced.desktop.hotkeys import devices
from voiced.request import DEFAULT_OPTIONS, TurnOptions


@pytest.fixture
def plug(tmp_path, monkeypatch):
    plugged = {}

    class Plugged:
        def __init__(self, name, *keys):
            self.name, self.keys = name, keys
            self.path = tmp_path / f"event{len(plugged)}"
            os.mkfifo(self.path)
            self.writer = os.open(self.path, os.O_RDWR)
            plugged[self.path] = self

        def send(self, *moves):
            for code, value in moves:
                os.write(self.writer, struct.pack("llHHi", 0, 0, EV_KEY, code, value))

        def unplug(self):
            self.path.unlink()
            os.close(self.writer)

    class InputDevice(EventIO):
        def __init__(self, path, readonly):
            self.path, self.plugged = path, plugged[Path(path)]
            self.name = self.plugged.name
            self.fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)

        def capabilities(self):
            return {EV_KEY: self.plugged.keys}

        def read(self):
            if not self.plugged.path.exists():
                raise OSError("No such device")
            return super().read()

        def close(self):
            super().close()
            os.close(self.fd)

    monkeypatch.setattr(evdev, "InputDevice", InputDevice)
    monkeypatch.setattr(devices, "FOLDER", tmp_path)
    monkeypatch.setattr(devices, "RESCAN_INTERVAL", 0.01)
    return Plugged


async def test_a_chord_needs_its_modifiers_and_ignores_autorepeat(plug, hotkey, controls):
    keyboard = plug("Keyboard", KEY_A, KEY_SPACE, KEY_RIGHTCTRL)
    await hotkey(hotkey="ctrl+space", hotkey_via="evdev").says("(evdev: Keyboard)")
    keyboard.send((KEY_SPACE, 1), (KEY_SPACE, 0), (KEY_RIGHTCTRL, 1), (KEY_A, 1), (KEY_A, 0))
    keyboard.send((KEY_SPACE, 1), (KEY_SPACE, 2), (KEY_RIGHTCTRL, 0), (KEY_SPACE, 0))
    await until(lambda: "release" in controls.calls)
    assert controls.calls == ["press", "release"]


async def test_the_longest_chord_on_a_key_wins(plug, hotkey, controls):
    keyboard, dictate = plug("Keyboard", KEY_A, KEY_RIGHTCTRL), TurnOptions(dictate=True)
    await hotkey({"ctrl+a": dictate}, hotkey="a", hotkey_via="evdev").says("a, ctrl+a (evdev")
    keyboard.send((KEY_RIGHTCTRL, 1), (KEY_A, 1), (KEY_RIGHTCTRL, 0), (KEY_A, 0))
    keyboard.send((KEY_A, 1), (KEY_A, 0))
    await until(lambda: len(controls.calls) >= 4)
    assert (controls.calls, controls.requests) == (
        ["press", "release"] * 2,
        [dictate, DEFAULT_OPTIONS],
    )


async def test_a_pedal_is_chosen_by_name_and_may_be_replugged(plug, hotkey, controls):
    plug("Gamepad", BTN_0)
    key = hotkey(hotkey="BTN_0", hotkey_via="evdev", hotkey_device="pedal")
    for _ in range(2):
        await key.says("No readable input device")
        pedal = plug("USB Pedal", BTN_0)
        await key.says("(evdev: USB Pedal)")
        pedal.send((BTN_0, 1))
        await until(lambda: controls.calls[-1:] == ["press"])
        pedal.unplug()
    await until(lambda: controls.calls == ["press", "release"] * 2)


async def test_a_second_device_joins_the_first(plug, hotkey):
    plug("Mouse")
    plug("Keyboard", KEY_A)
    key = hotkey(hotkey="a", hotkey_via="evdev")
    await key.says("(evdev: Keyboard)")
    plug("Keypad", KEY_A)
    await key.says("(evdev: Keyboard, Keypad)")
