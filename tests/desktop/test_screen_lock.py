import pytest
from dbus_fast import DBusError, Variant

from tests.support.desktop_session import StandIn
from voiced.desktop import screen_lock

pytestmark = pytest.mark.slow


class Locker(StandIn):
    def __init__(self, name, interface="", *, works=True):
        self.NAME, self.works, self.locked = name, works, False
        self.METHODS = {
            f"{interface or name}.Lock": ("", "", "lock"),
            "org.freedesktop.DBus.Properties.Get": ("ss", "v", "hint"),
        }

    def lock(self, sender):
        if not self.works and "ScreenSaver" in self.NAME:
            raise DBusError("org.freedesktop.DBus.Error.NotSupported", "not implemented")
        self.locked = self.works
        return []

    def hint(self, sender, interface, name):
        assert name == "LockedHint"
        return [Variant("b", self.locked)]


async def test_the_screen_saver_that_can_lock_is_found(bus_address):
    async with Locker("org.freedesktop.ScreenSaver", works=False).on(bus_address):
        assert await screen_lock.lock() == "not_locked"
        async with Locker("org.gnome.ScreenSaver").on(bus_address) as gnome:
            assert await screen_lock.lock() == "locked"
    assert gnome.locked


@pytest.mark.parametrize(("works", "result"), [(True, "locked"), (False, "lock_unconfirmed")])
async def test_logind_is_believed_only_if_a_locker_confirms(
    bus_address, monkeypatch, works, result
):
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", bus_address)
    monkeypatch.setattr(screen_lock, "TIMEOUT_S", 1)
    logind = Locker("org.freedesktop.login1", "org.freedesktop.login1.Session", works=works)
    async with logind.on(bus_address):
        assert await screen_lock.lock() == result
