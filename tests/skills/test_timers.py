import asyncio
import errno
import os
from contextlib import asynccontextmanager

import pytest

from tests.support.controls import until
from voiced import paths, statefile
from voiced.skills import timers


@asynccontextmanager
async def ringing(assistant):
    rung = []

    async def ring(*call):
        rung.append(call)

    task = asyncio.create_task(assistant.timers.run(ring))
    try:
        yield rung
    finally:
        assert task.cancel()


@pytest.fixture(autouse=True)
def quick_glances(monkeypatch):
    monkeypatch.setattr(timers, "GLANCE_SECONDS", 0.005)
    monkeypatch.setattr(statefile, "RETRY_S", 0.005)


@pytest.fixture
def file():
    return paths.state_dir() / "timers.json"


async def test_a_timer_from_setting_to_ringing(assistant, file):
    hears = assistant.hears
    async with ringing(assistant) as rung:
        assert await hears("set a tea timer for 3 minutes") == "The tea timer is set for 3 minutes."
        assert file.stat().st_mode & 0o777 == 0o600
        assistant.now += 59
        assert "paused with 2 minutes and 1 second left" in await hears("pause the timer")
        assistant.now += 9000
        assert "paused with 2 minutes and 1 second left" in await hears("timer status")
        assert "has 2 minutes and 1 second left" in await hears("resume the tea timer")
        assert not rung
        assistant.now += 121
        await until(lambda: not file.exists())
    assert rung == [("The tea timer is done.", "en")]


async def test_what_came_due_in_a_suspend_or_while_stopped_rings_and_says_so(assistant):
    for text in ("timer for 2 hours", "计时五分钟", "timer for 1 minute"):
        await assistant.hears(text)
    assistant.now += 600
    assistant.restart()
    async with ringing(assistant) as rung:
        await until(lambda: len(rung) == 2)
        assistant.now += 7200
        await until(lambda: len(rung) == 3)
    assert rung == [
        ("The timer for 1 minute ran out 9 minutes ago.", "en"),
        ("5分钟的计时器在5分钟前就到时间了。", "zh"),
        ("The timer for 2 hours ran out 10 minutes ago.", "en"),
    ]


async def test_it_never_wakes_while_no_timer_runs(assistant):
    glances = []
    assistant.timers.clock = lambda: glances.append(1) or 0.0
    async with ringing(assistant):
        await asyncio.sleep(0.05)
    assert glances == [1]


async def test_only_the_timer_that_is_meant_is_cancelled(assistant):
    hears = assistant.hears
    assert await hears("cancel the timer") == "No timer is set."
    for text in ("set an eggs timer for 6 minutes", "timer for 5 minutes", "timer for 5 minutes"):
        await hears(text)
    assert "eggs timer, timer for 5 minutes." in await hears("cancel the timer")
    assert await hears("cancel the rice timer") == "There is no rice timer."
    assert await hears("cancel the 5 minute timer") == "The timer for 5 minutes is cancelled."
    assert "starts again, for 1 minute" in await hears("set an eggs timer for a minute")
    assert await hears("check the egg timer") == "The eggs timer has 1 minute left."
    assert (await hears("pause all timers")).count("is paused") == 2
    assert await hears("cancel all timers") == "All 2 timers are cancelled."
    assistant.restart()
    assert assistant.timers.all == ()


async def test_number_and_length_are_bounded(assistant):
    for length in ("0 seconds", "8 days", "9" * 60 + " hours"):
        assert "from 1 second to 7 days" in await assistant.hears(f"timer for {length}")
    replies = [await assistant.hears("timer for 1 hour") for _ in range(timers.MAX_TIMERS + 1)]
    assert "cancel one first" in replies[-1]
    assert len(assistant.timers.all) == timers.MAX_TIMERS


@pytest.mark.parametrize("content", ["", '{"version": 1, "tim', '{"version": 1, "timers": 7}'])
async def test_a_damaged_file_is_set_aside(assistant, file, content):
    file.write_text(content)
    assistant.restart()
    await assistant.hears("timer for 1 hour")
    assert [kept.read_text() for kept in file.parent.glob("*.damaged-*")] == [content]


async def test_a_full_disk_is_told_and_loses_nothing(assistant, file, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    await assistant.hears("timer for 1 hour")
    before = file.read_text()
    async with ringing(assistant) as rung:
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full)
            assert "The disk is full" in await assistant.hears("timer for 1 minute")
            await assistant.hears("timer for 2 minutes")
            assistant.now += 60
            await until(lambda: rung)
            assert file.read_text() == before
        await until(lambda: '"seconds":120' in file.read_text())


async def test_unstored_timers_leave_the_file_alone(assistant, file):
    await assistant.hears("timer for 1 hour")
    assistant.restart(stored=False)
    await assistant.hears("timer for 1 minute")
    assert await assistant.hears("cancel all timers") == "The timer for 1 minute is cancelled."
    assert '"seconds":3600' in file.read_text()
