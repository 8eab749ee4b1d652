import asyncio
import os

import pytest

from tests.support.controls import until
from tests.support.desktop_session import export_to_user_manager, xdotool, xvfb
from voiced.config.sections.desktop import DesktopSettings
from voiced.desktop.checks import checks
from voiced.request import DEFAULT_OPTIONS, TurnOptions

pytestmark = pytest.mark.slow


async def test_a_hold_is_one_press_and_one_release_despite_autorepeat(display, hotkey, controls):
    await hotkey().says("ctrl+alt+space (X11 grab)")
    await xdotool(display, "key", "space", "ctrl+space", "keydown", "ctrl+alt+space")
    await asyncio.sleep(1.2)  # Xvfb repeats after 0.66 s
    await xdotool(display, "keyup", "ctrl", "keyup", "alt", "key", "a", "keyup", "space")
    await until(lambda: "release" in controls.calls)
    assert controls.calls == ["press", "release"]


async def test_each_key_brings_its_options(display, hotkey, controls):
    extra = {
        "shift+F9": TurnOptions(profile="code"),
        "F10": TurnOptions(dictate=True),
        "none": DEFAULT_OPTIONS,
    }
    await hotkey(extra, hotkey="F9").says("f9, shift+f9, f10 (X11 grab)")
    await xdotool(display, "key", "shift+F9", "F9", "F10")
    await until(lambda: len(controls.calls) >= 6)
    assert controls.calls == ["press", "release"] * 3
    assert controls.requests == [extra["shift+F9"], DEFAULT_OPTIONS, extra["F10"]]


async def test_one_key_cannot_have_two_uses(hotkey):
    key = hotkey({"Alt+Ctrl+space": TurnOptions(dictate=True)})
    await key.task
    assert "twice" in key.told[-1]


async def test_lock_keys_make_no_difference(display, hotkey, controls):
    await hotkey(hotkey="Super + F9").says("X11 grab")
    for lock in ("Num_Lock", "Caps_Lock", "Num_Lock"):
        await xdotool(display, "key", lock, "super+F9")
    await until(lambda: len(controls.calls) >= 6)
    assert controls.calls == ["press", "release"] * 3


async def test_a_taken_key_is_reported_and_grabbed_once_free(display, hotkey, controls):
    first = hotkey(hotkey="XF86AudioPlay")
    await first.says("X11 grab")
    events = []
    with controls.bus.subscribed(events.append):
        second = hotkey(hotkey="XF86AudioPlay")
        await second.says("Another program has taken")
    (failure,) = events
    assert "Another program has taken" in failure.message
    first.task.cancel()
    await second.says("X11 grab")
    await xdotool(display, "key", "XF86AudioPlay")
    await until(lambda: controls.calls == ["press", "release"])


async def test_an_unknown_key_is_one_failure(display, hotkey, controls):
    events = []
    with controls.bus.subscribed(events.append):
        await hotkey(hotkey="spaec").task
    (failure,) = events
    assert "No key is called 'spaec'" in failure.message


async def test_a_service_follows_displays_as_they_come_and_go(
    systemctl, hotkey, controls, monkeypatch
):
    monkeypatch.setenv("SYSTEMD_EXEC_PID", str(os.getpid()))
    export_to_user_manager(systemctl)
    key = hotkey(hotkey="F9")
    for _ in range(2):
        await key.says("no graphical session")
        with xvfb() as display:
            export_to_user_manager(systemctl, DISPLAY=display)
            await key.says("X11 grab")
            await xdotool(display, "keydown", "F9")
            await until(lambda: controls.calls[-1:] == ["press"])
            export_to_user_manager(systemctl)
    await key.says("no graphical session")
    assert controls.calls == ["press", "release"] * 2


async def test_the_doctor_tries_the_grab(display, hotkey):
    async def finding():
        return {found.subject: found async for found in checks(DesktopSettings())}["hotkey"]

    assert (await finding()).ok
    await hotkey().says("X11 grab")
    taken = await finding()
    assert not taken.ok
    assert "has taken" in taken.detail
