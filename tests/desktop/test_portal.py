from pathlib import Path

import pytest
from dbus_fast.aio import MessageBus

from tests.support.controls import until
from tests.support.desktop_session import Portal, private_bus
from voiced import paths
from voiced.config.sections.desktop import DesktopSettings
from voiced.desktop import entry
from voiced.desktop.checks import checks
from voiced.desktop.dbus import Remote
from voiced.request import TurnOptions

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def wayland(no_desktop, monkeypatch):
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")


@pytest.mark.parametrize("registry", [True, False])
async def test_the_key_is_bound_and_heard(bus_address, hotkey, controls, registry):
    async with Portal(registry).on(bus_address) as portal:
        key = hotkey(hotkey="super+shift+f9")
        await key.says("LOGO+SHIFT+F9 (portal)")
        portal.key("Activated")
        portal.key("Deactivated")
        portal.rebind("Pause")
        await key.says("Pause (portal)")
        assert controls.calls == ["press", "release"]
    if registry:
        assert (paths.bundled("systemd") / f"{portal.apps[portal.client]}.desktop").exists()


async def test_further_keys_share_one_session_and_need_no_main_key(bus_address, hotkey, controls):
    extra = {"f9": TurnOptions(profile="code"), "f10": TurnOptions(dictate=True)}
    async with Portal().on(bus_address) as portal:
        await hotkey(extra, hotkey="none").says("F9, F10 (portal)")
        portal.key("Activated", "dictate")
        portal.key("Activated", "talk-code")
        portal.key("Deactivated", "dictate")
        portal.key("Deactivated", "talk-code")
        await until(lambda: "release" in controls.calls)
    assert controls.calls == ["press", "press", "release"]
    assert controls.requests == [extra["f10"], extra["f9"]]
    assert len(portal.apps) == 1


async def test_the_bus_and_the_portal_may_come_late_and_go(hotkey, controls):
    key = hotkey()
    for _ in range(2):
        await key.says("bus does not answer")
        with private_bus() as address:
            await key.says("was not provided")
            for _ in range(2):
                async with Portal().on(address) as portal:
                    await key.says("(portal)")
                    portal.key("Activated")
                    await until(lambda: controls.calls[-1:] == ["press"])
                await key.says("none")
    assert controls.calls == ["press", "release"] * 4


async def test_losing_the_bus_releases_the_key(hotkey, controls):
    with private_bus() as address:
        serving = Portal().on(address)
        portal = await serving.__aenter__()
        await hotkey().says("(portal)")
        portal.key("Activated")
        await until(lambda: controls.calls)
    await until(lambda: controls.calls == ["press", "release"])
    await serving.__aexit__(None, None, None)


async def test_a_closed_session_is_opened_again(bus_address, hotkey):
    async with Portal().on(bus_address) as portal:
        await hotkey().says("(portal)")
        portal.close_session()
        await until(lambda: portal.bound == ["CTRL+ALT+space"] * 2)


async def test_a_user_who_declines_is_not_asked_again(bus_address, hotkey):
    async with Portal(grants=False).on(bus_address) as portal:
        key = hotkey()
        await key.task
    assert "did not grant" in key.told[-1]
    assert len(portal.bound) == 1


async def test_only_the_portal_can_press_the_key(bus_address, hotkey, controls):
    async with Portal().on(bus_address) as portal:
        key = hotkey()
        await key.says("(portal)")
        other = await MessageBus(bus_address).connect()
        portal.key("Activated", through=other)
        await Remote(other, portal.client, "/").call("Ping", interface="org.freedesktop.DBus.Peer")
        other.disconnect()
        portal.rebind("Pause")
        await key.says("Pause")
    assert controls.calls == []


async def test_an_entry_is_written_again_only_if_its_program_is_gone(monkeypatch):
    monkeypatch.setattr("sys.argv", ["/bin/true"])
    entry.install(Path("/bin/false"))
    entry.ensure_installed()
    assert "Exec=/bin/false watch" in entry.file().read_text()
    entry.install(Path("/moved away/voiced"))
    entry.ensure_installed()
    assert "Exec=/bin/true watch" in entry.file().read_text()


async def test_the_doctor_shows_no_dialog(bus_address):
    async with Portal().on(bus_address) as portal:
        assert all([finding.ok async for finding in checks(DesktopSettings())])
    assert portal.bound == []


@pytest.mark.parametrize(
    ("desktop", "binding"),
    [
        ("sway", "bindsym --release Mod4+F9 exec /bin/voiced release"),
        ("Hyprland", "bindr = SUPER, F9, exec, /bin/voiced release"),
        ("i3", "bindsym --release Mod4+F9 exec --no-startup-id /bin/voiced release"),
    ],
)
async def test_without_a_portal_the_doctor_gives_this_desktops_binding(
    desktop, binding, bus_address, monkeypatch
):
    monkeypatch.setenv("XDG_CURRENT_DESKTOP", desktop)
    monkeypatch.setattr("sys.argv", ["/bin/voiced"])
    (finding,) = [f async for f in checks(DesktopSettings(hotkey="super+f9")) if not f.ok]
    assert finding.remedy.endswith(binding)
    assert finding.remedy.count("\n") <= 3
