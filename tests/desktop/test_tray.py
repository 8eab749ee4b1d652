import time
from typing import get_args

import pytest

from tests.support.controls import until
from tests.support.desktop_session import private_bus
from tests.support.panel import DaemonStandIn, Tray
from voiced.desktop import tray
from voiced.events import State
from voiced.skills.alerts.model import Alarm, Timer

pytestmark = pytest.mark.slow


@pytest.fixture
async def daemon(background, monkeypatch):
    monkeypatch.setattr(tray, "RECHECK_INTERVAL", 0.02)
    daemon = DaemonStandIn()
    background(tray.show(daemon, daemon.bus))
    return daemon


@pytest.fixture
async def panel(bus_address, daemon):
    async with Tray().on(bus_address) as panel:
        await until(lambda: panel.items)
        await panel.follow_signals()
        yield panel


async def test_it_registers_with_each_new_tray_and_on_each_new_bus(daemon):
    for _ in range(2):
        with private_bus() as address:
            for _ in range(2):
                async with Tray().on(address) as panel:
                    await until(lambda panel=panel: panel.items)
                    assert (await panel.properties())["Title"] == "voiced"


async def test_each_state_has_its_own_icon_and_is_announced(panel, daemon):
    icons = set()
    for state in get_args(State):
        panel.signals.clear()
        daemon.enter(state)
        await until(lambda: {"NewIcon", "NewToolTip"} <= set(panel.signals))
        properties = await panel.properties()
        assert properties["ToolTip"][2] == f"voiced: {state}"
        width, height, pixels = properties["IconPixmap"][0]
        assert len(pixels) == 4 * width * height
        assert (pixels[0], pixels[4 * (width * height // 2 + 1)]) == (0, 255)  # alpha comes first
        icons.add(bytes(pixels))
    assert len(icons) == len(get_args(State))


async def test_the_tooltip_names_the_key_as_text(panel, daemon):
    daemon.hotkey = "Ctrl+< (portal)"
    await until(lambda: "NewToolTip" in panel.signals)
    assert (await panel.properties())["ToolTip"][3] == "Hold Ctrl+&lt; and talk."


async def test_the_menu_does_what_it_says_even_when_outdated(panel, daemon):
    menu = await panel.open_menu()
    assert list(menu) == ["Mute", "Stop", "New conversation"]
    for entry in menu.values():
        await panel.send(entry, "hovered")
        await panel.send(entry)
    daemon.enter("muted")
    await until(lambda: "LayoutUpdated" in panel.signals)
    await panel.send(menu["Mute"])
    await panel.send((await panel.open_menu())["Unmute"])
    assert daemon.calls == ["mute", "stop", "reset", "mute", "unmute"]


async def test_the_menu_lists_the_timers_as_text(panel, daemon):
    now = time.time()
    daemon.running_timers = [
        Timer(name="", language="en", seconds=7200, due=3700, paused_at=0),
        Timer(name="my_<b>\ntea", language="en", seconds=300, due=now + 299),
    ]
    daemon.set_alarms = [Alarm(kind="reminder", name="call Sam", language="en", due=now + 60)]
    tea, unnamed, reminder = list(await panel.open_menu())[3:]
    assert tea.startswith("my__<b> tea: 04:")
    assert unnamed == "Timer: 1:01:40 left, paused"
    assert reminder.startswith("Reminder: ") and reminder.endswith(": call Sam")
