import asyncio
import logging

import pytest

from tests.support.controls import until
from tests.support.desktop_session import private_bus
from tests.support.panel import DaemonStandIn, NotificationServer, Tray
from voiced import paths
from voiced.config.sections.desktop import DesktopSettings
from voiced.desktop import notifications
from voiced.desktop.dbus import owner_of, session_bus
from voiced.desktop.notifications import failures, welcome
from voiced.desktop.notifications.notifier import Notifier
from voiced.events import (
    ApprovalEnded,
    ApprovalRequested,
    Failure,
    RingingEnded,
    RingingStarted,
    Transcript,
)

pytestmark = pytest.mark.slow


@pytest.fixture
def daemon():
    return DaemonStandIn()


@pytest.fixture
async def showing(daemon, background):
    background(failures.show(daemon.bus, lambda: True))
    task = background(notifications.show(DesktopSettings(hotkey="none"), daemon, daemon.bus))
    await asyncio.sleep(0.01)
    return task


@pytest.fixture
def bus(daemon, showing):
    return daemon.bus


@pytest.fixture
async def server(bus_address):
    async with NotificationServer().on(bus_address) as server:
        yield server


async def ask(bus, server, call_id, read_back="Run it."):
    """The notification's number, once voiced knows it too."""
    number = server.calls + 1
    bus.publish(ApprovalRequested(call_id, read_back, 1))
    await until(lambda: number in server.shown)
    await asyncio.sleep(0.05)
    return number


@pytest.mark.parametrize(
    ("capabilities", "body"), [(["body-markup"], "&lt;b&gt; &amp; co"), (["body"], "<b> & co")]
)
async def test_a_failure_is_shown_as_plain_text(bus, server, capabilities, body):
    server.capabilities = capabilities
    bus.publish(Transcript("This is private."))
    bus.publish(Failure("<b>\0 & co"))
    await until(lambda: server.shown)
    assert server.bodies == [body]


async def test_repeats_replace_each_other(bus, server):
    for message in ("No microphone.", "No server.") * 3:
        bus.publish(Failure(message))
    await until(lambda: server.calls == 6)
    assert server.bodies == ["No microphone.", "No server."]


async def test_a_missing_bus_or_a_broken_file_name_ends_nothing(bus, caplog):
    caplog.set_level(logging.DEBUG, "voiced")
    bus.publish(Failure("Too early."))
    await until(lambda: "No notification" in caplog.text)
    with private_bus() as address:
        async with NotificationServer().on(address) as server:
            bus.publish(Failure("Cannot read caf\udce9."))
            await until(lambda: server.shown)
    assert server.bodies == ["Cannot read caf?."]


async def test_each_button_answers_its_own_call(bus, server, daemon):
    first, second = await ask(bus, server, "a"), await ask(bus, server, "b")
    server.click(second, "Decline")
    server.click(first, "Allow")
    await until(lambda: len(daemon.calls) == 2)
    assert daemon.calls == ["decline b", "approve a"]


async def test_nothing_but_the_servers_allow_approves(bus, server, daemon):
    closed, waiting = await ask(bus, server, "a"), await ask(bus, server, "b")
    allow = server.shown[waiting].buttons["Allow"]
    async with session_bus() as stranger:
        server.invoke(waiting, allow, through=stranger)
        await owner_of(stranger, server.NAME)  # by now the bus has passed the signal on
    server.invoke(waiting, "default")  # a click on the body
    server.close(closed)
    server.invoke(closed, allow)
    server.click(waiting, "Decline")
    await until(lambda: daemon.calls)
    assert daemon.calls == ["decline b"]


async def test_a_restarted_servers_numbers_are_its_own(bus, bus_address, daemon):
    async with NotificationServer().on(bus_address) as server:
        await ask(bus, server, "old")
    async with NotificationServer().on(bus_address) as server:
        number = await ask(bus, server, "new")
        bus.publish(ApprovalEnded("old", False, 1))
        await ask(bus, server, "later")
        server.click(number, "Allow")
        await until(lambda: daemon.calls)
    assert daemon.calls == ["approve new"]


async def test_a_question_goes_when_its_call_or_the_daemon_ends(bus, server, showing):
    bus.publish(ApprovalRequested("a", "Run one.", 1))
    bus.publish(ApprovalEnded("a", True, 1))
    await until(lambda: server.calls)
    await ask(bus, server, "b", "Run two.")
    assert server.bodies == ["Run two."]
    showing.cancel()
    await until(lambda: not server.shown)


@pytest.mark.parametrize(
    ("text", "cut"), [("a" * 180, False), ("字" * 181, True), (" ".join(["W" * 18] * 7), True)]
)
async def test_a_read_back_is_whole_or_said_to_be_cut(bus, server, text, cut):
    number = await ask(bus, server, "a", text)
    shown = server.shown[number]
    assert (shown.body != text, "Only the start" in shown.summary) == (cut, cut)
    assert shown.hints["urgency"].value == 2


async def test_a_server_that_hides_the_read_back_gets_no_buttons(bus, server):
    server.capabilities = ["actions"]
    assert not server.shown[await ask(bus, server, "a")].buttons


@pytest.fixture
async def first_start(daemon, monkeypatch):
    monkeypatch.setattr(welcome, "RECHECK_INTERVAL", 0.005)
    notifier = Notifier()
    yield lambda **settings: welcome.show_once(notifier, daemon, DesktopSettings(**settings))
    await notifier.aclose()


async def test_the_key_is_named_once_it_works_and_never_again(
    first_start, daemon, bus_address, background, caplog
):
    caplog.set_level(logging.DEBUG, "voiced")
    task = background(first_start())
    await until(lambda: "No notification" in caplog.text)
    daemon.hotkey = "none: The desktop has not granted it yet."
    await asyncio.sleep(0.05)
    async with NotificationServer().on(bus_address) as server:
        await asyncio.sleep(0.05)
        assert not server.shown
        daemon.hotkey = "F9, F10 (portal)"
        await task
        await first_start()
    assert server.bodies == ["Hold F9 and talk."]


async def test_a_tray_makes_the_first_notification_needless(first_start, server, bus_address):
    async with Tray().on(bus_address):
        await first_start()
        assert not server.shown
        assert not list(paths.state_dir().iterdir())
        await first_start(tray=False)
    assert server.bodies == ["Hold Ctrl+Alt+Space and talk."]


async def test_a_ringing_alert_has_buttons_until_it_ends(bus, server, daemon):
    for alert_id in "abc":
        bus.publish(RingingStarted(alert_id, "reminder", "Here is your reminder: <b>"))
    await until(lambda: len(server.shown) == 3)
    assert server.bodies[0] == "Here is your reminder: &lt;b&gt;"
    server.click(1, "Stop")
    server.click(2, "Snooze")
    bus.publish(RingingEnded("c", "reminder for 5 PM today", missed=True))
    await until(lambda: server.bodies == ["reminder for 5 PM today"])
    assert daemon.calls == ["stop_ringing a", "snooze b"]
