"""The key on KDE, with stand-ins for its portal and its register of shortcuts."""

import pytest

from tests.support.desktop_session import KdePortal, KGlobalAccel
from voiced.config.sections.desktop import DesktopSettings
from voiced.desktop import hotkeys
from voiced.desktop.checks import checks
from voiced.desktop.environment import APP_ID
from voiced.desktop.hotkeys import custom
from voiced.errors import VoicedError
from voiced.request import TurnOptions

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
async def portal(no_desktop, bus_address, monkeypatch):
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    monkeypatch.setenv("XDG_CURRENT_DESKTOP", "KDE")
    async with KGlobalAccel().on(bus_address) as accel, KdePortal(accel).on(bus_address) as portal:
        yield portal


async def test_system_settings_opens_only_for_a_new_key(portal, hotkey):
    dictation = {"f10": TurnOptions(dictate=True)}
    for key, extra, keys, opened in (
        ("ctrl+alt+space", {}, ["Ctrl+Alt+Space"], 1),
        ("ctrl+alt+space", {}, ["Ctrl+Alt+Space"], 1),
        ("f9", dictation, ["F9", "F10"], 2),
        ("f9", {}, ["F9"], 2),
    ):
        listening = hotkey(extra, hotkey=key)
        await listening.says(f"{', '.join(keys)} (portal)")
        await listening.stop()
        assert portal.settings_opened == opened
        assert list(portal.accel.keys.values()) == ["Alt+F4", *keys]


async def test_the_owner_of_a_taken_key_is_named(hotkey):
    await hotkey(hotkey="alt+f4").says('none: KWin uses Alt+F4 for "Close Window"')
    *_, finding = [found async for found in checks(DesktopSettings(hotkey="alt+f4"))]
    assert not finding.ok
    assert "KWin" in finding.detail


async def test_a_key_filed_under_the_terminal_is_taken_back(portal, hotkey):
    portal.accel.add("org.kde.konsole", "talk", "Konsole", "Hold to talk", "Ctrl+Alt+Space")
    portal.accel.add(APP_ID, "talk", "voiced", "Hold to talk", "Ctrl+Alt+Space")
    portal.accel.add("org.example.Chat", "talk", "Chat", "Push to talk", "F8")
    await hotkey().says("Ctrl+Alt+Space (portal)")
    assert {app for app, _ in portal.accel.keys} == {"kwin", "org.example.Chat", APP_ID}


async def test_on_plasma_5_a_custom_shortcut_stands_in(portal, hotkey, monkeypatch):
    monkeypatch.setenv("KDE_SESSION_VERSION", "5")
    key = hotkey(hotkey="super+f9")
    await key.says("run `voiced service install`")
    settings = DesktopSettings(hotkey="super+f9")
    assert await custom.needed(settings)
    await custom.install(hotkeys.all_chords(settings, {}))
    await key.says("Meta+F9 (KDE shortcut")
    with pytest.raises(VoicedError, match="KWin uses Alt"):
        await custom.install(hotkeys.all_chords(DesktopSettings(hotkey="alt+f4"), {}))
    await custom.remove()
    assert not await custom.installed()
    assert list(portal.accel.keys) == [("kwin", "Window Close")]
    assert portal.settings_opened == 0
