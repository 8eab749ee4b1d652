import asyncio
import logging

import pytest

from tests.support.controls import until
from tests.support.desktop_session import NotificationServer, private_bus
from voiced.desktop.notifications import notify_failures
from voiced.events import Bus, Failure, Transcript

pytestmark = pytest.mark.slow


@pytest.fixture
async def bus(background):
    bus = Bus()
    background(notify_failures(bus))
    await asyncio.sleep(0)
    return bus


@pytest.mark.parametrize(
    ("capabilities", "body"), [(["body-markup"], "&lt;b&gt; &amp; co"), (["body"], "<b> & co")]
)
async def test_a_failure_is_shown_as_plain_text(bus, bus_address, capabilities, body):
    async with NotificationServer(capabilities).on(bus_address) as server:
        bus.publish(Transcript("This is private."))
        bus.publish(Failure("<b>\0 & co"))
        await until(lambda: server.shown)
    assert list(server.shown.values()) == [body]


async def test_repeats_replace_each_other(bus, bus_address):
    async with NotificationServer().on(bus_address) as server:
        for message in ("No microphone.", "No server.") * 3:
            bus.publish(Failure(message))
        await until(lambda: server.calls == 6)
    assert list(server.shown.values()) == ["No microphone.", "No server."]


async def test_a_missing_bus_or_a_broken_file_name_ends_nothing(bus, caplog):
    caplog.set_level(logging.DEBUG, "voiced")
    bus.publish(Failure("Too early."))
    await until(lambda: "No notification" in caplog.text)
    with private_bus() as address:
        async with NotificationServer().on(address) as server:
            bus.publish(Failure("Cannot read caf\udce9."))
            await until(lambda: server.shown)
    assert list(server.shown.values()) == ["Cannot read caf?."]
