"""The key on GNOME: a stand-in portal, and the real `gsettings` on a private file."""

import os
import pty
import subprocess

import pytest
from PIL import Image

from tests.support.controls import start_voiced, until
from tests.support.desktop_session import GnomePortal, require
from voiced.config.sections.desktop import DesktopSettings
from voiced.desktop import hotkeys, screenshot
from voiced.desktop.checks import checks
from voiced.desktop.hotkeys import custom
from voiced.errors import VoicedError
from voiced.request import TurnOptions

pytestmark = pytest.mark.slow

MEDIA_KEYS = "org.gnome.settings-daemon.plugins.media-keys"
FOLDER = "/org/gnome/settings-daemon/plugins/media-keys/custom-keybindings"


def gsettings(*arguments):
    return subprocess.check_output(["gsettings", *arguments], text=True).strip()


@pytest.fixture(autouse=True)
def gnome(no_desktop, monkeypatch):
    require("gsettings")
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    monkeypatch.setenv("XDG_CURRENT_DESKTOP", "ubuntu:GNOME")
    monkeypatch.setenv("GSETTINGS_BACKEND", "keyfile")
    if MEDIA_KEYS not in gsettings("list-schemas"):
        pytest.skip("GNOME's schemas are not installed")


@pytest.fixture
async def portal(bus_address):
    async with GnomePortal().on(bus_address) as portal:
        yield portal


async def hotkey_finding(**settings):
    return [finding async for finding in checks(DesktopSettings(**settings))][-1]


async def test_gnome_asks_once_and_again_for_a_changed_or_added_key(portal, hotkey):
    dictation = {"super+f9": TurnOptions(dictate=True)}
    for key, extra, shown, dialogs in (
        ("ctrl+alt+space", {}, "Ctrl+Alt+Space", 1),
        ("ctrl+alt+space", {}, "Ctrl+Alt+Space", 1),
        ("f9", {}, "F9", 2),
        ("f9", dictation, "F9, Super+F9", 3),
    ):
        listening = hotkey(extra, hotkey=key)
        await listening.says(f"{shown} (portal)")
        await listening.stop()
        assert portal.dialogs == dialogs


async def test_a_declined_key_is_reported_by_status_and_the_doctor(portal, hotkey, daemon):
    portal.grants = False
    key = hotkey()
    await key.task
    daemon.status = lambda: {"state": "idle", "hotkey": key.told[-1]}
    finding = await hotkey_finding()
    assert (finding.ok, finding.detail) == (False, "The desktop did not grant the hotkey")
    assert portal.dialogs == 1


async def test_a_key_that_gnome_uses_is_not_called_bound(portal, hotkey, controls):
    failures = []
    with controls.bus.subscribed(failures.append):
        key = hotkey({"alt+f4": TurnOptions(dictate=True)})
        await key.says('Ctrl+Alt+Space (portal), none: GNOME uses Alt+F4 for "close"')
    assert "Alt+F4" in failures[0].message
    assert not (await hotkey_finding(hotkey="alt+f4")).ok
    assert (await hotkey_finding()).ok


async def test_a_key_cleared_in_the_settings_is_reported(portal, hotkey):
    key = hotkey()
    await key.says("(portal)")
    portal.rebind("")
    await key.says("none: GNOME has no key")


async def test_a_lost_release_is_reported_by_the_users_repeat_delay(portal, hotkey, controls):
    gsettings("set", "org.gnome.desktop.peripherals.keyboard", "delay", "50")
    await hotkey().says("(portal)")
    portal.key("Activated")
    await until(lambda: "release_unsure" in controls.calls)
    portal.key("Deactivated")
    await until(lambda: controls.calls == ["press", "release_unsure", "release"])


async def test_the_service_calls_no_portal_during_a_logout(
    bus_address, hotkey, systemctl, monkeypatch
):
    monkeypatch.setenv("SYSTEMD_EXEC_PID", str(os.getpid()))
    answer = systemctl.with_suffix(".answer")
    answer.write_text("ActiveState=active\nJob=71\n")
    key = hotkey()
    await key.says("no graphical session")
    answer.write_text("ActiveState=active\nJob=\n")
    await key.says("portal is not available")


async def test_the_screenshot_is_asked_for_without_a_name(portal, tmp_path):
    portal.picture = tmp_path / "screen.png"
    Image.new("RGB", (8, 8)).save(portal.picture)
    assert (await screenshot.take()).startswith(b"\xff\xd8")


async def test_before_48_a_custom_shortcut_stands_in_beside_the_users_own(
    portal, hotkey, monkeypatch
):
    monkeypatch.setattr("sys.argv", ["/it's mine/voiced"])
    theirs = f"['{FOLDER}/custom0/']"
    gsettings("set", MEDIA_KEYS, "custom-keybindings", theirs)
    gsettings("set", f"{MEDIA_KEYS}.custom-keybinding:{FOLDER}/custom0/", "binding", "<Primary>F9")
    settings = DesktopSettings()
    assert not await custom.needed(settings)
    portal.shortcuts = False
    assert await custom.needed(settings)
    assert "voiced service install" in (await hotkey_finding()).remedy

    with pytest.raises(VoicedError, match=r"GNOME uses Ctrl\+F9"):
        await custom.install(hotkeys.all_chords(DesktopSettings(hotkey="ctrl+f9"), {}))
    for _ in range(2):
        await custom.install(hotkeys.all_chords(settings, {}))
    ours = f"{MEDIA_KEYS}.custom-keybinding:{FOLDER}/voiced-talk/"
    assert gsettings("get", MEDIA_KEYS, "custom-keybindings").count(FOLDER) == 2
    assert gsettings("get", ours, "command").endswith("s mine/voiced' toggle\"")
    await hotkey().says("Ctrl+Alt+Space (GNOME shortcut")
    await hotkey(hotkey="f8").says("none: GNOME has no shortcut for F8")

    await custom.remove()
    assert gsettings("get", MEDIA_KEYS, "custom-keybindings") == theirs
    assert gsettings("get", ours, "command") == "''"


async def test_service_install_sets_a_shortcut_only_with_consent(portal, systemctl, monkeypatch):
    monkeypatch.setenv("VOICED_LLM__BACKEND", "embedded")
    portal.shortcuts = False

    async def service(*arguments, typed=None):
        if typed is None:
            process = await start_voiced("service", *arguments)
        else:
            keyboard, terminal = pty.openpty()
            os.write(keyboard, typed)
            process = await start_voiced("service", *arguments, stdin=terminal)
        _, told = await process.communicate()
        if typed:
            os.close(keyboard)
            os.close(terminal)
        assert process.returncode == 0, told
        return told.decode(), await custom.installed()

    told, installed = await service("install")
    assert "bind Ctrl+Alt+Space to" in told
    assert not installed
    told, installed = await service("install", typed=b"y\n")
    assert "[y/N]" in told
    assert installed
    assert (await service("install"))[1]
    assert not (await service("install", "--no-shortcut"))[1]
    assert (await service("install", "--shortcut"))[1]
    assert not (await service("uninstall"))[1]
