"""The tray and the notifications of a real daemon."""

import signal

import pytest

from tests.support.controls import run_voiced, until
from tests.support.daemon import SMALL, Daemon
from tests.support.panel import NotificationServer, Tray
from tests.support.sound_server import SoundServer

pytestmark = pytest.mark.slow


async def test_the_menu_steers_the_daemon_and_its_failures_are_shown(bus_address, tmp_path):
    config = tmp_path / "config.toml"
    config.write_text("")
    session = {"DBUS_SESSION_BUS_ADDRESS": bus_address}
    with SoundServer() as room, Daemon(room.env | SMALL | session, "--config", config) as daemon:
        async with Tray().on(bus_address) as panel, NotificationServer().on(bus_address) as server:
            await until(lambda: panel.items)
            await run_voiced("ask", "--silent", "set a pasta timer for 9 minutes")
            menu = await panel.open_menu()
            assert list(menu)[-1].startswith("pasta: 0")

            await panel.send(menu["Mute"])
            await until(lambda: daemon.state == "muted")
            assert (await panel.properties())["ToolTip"][2] == "voiced: muted"

            config.write_text("wrong")
            daemon.process.send_signal(signal.SIGHUP)
            await until(lambda: any("The old settings stay" in body for body in server.bodies))
