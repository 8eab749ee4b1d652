"""Timers, alarms and reminders that are due, in a whole session."""

import asyncio
from asyncio import sleep

import pytest

from tests.support.scene import scene
from voiced.errors import VoicedError
from voiced.events import Failure, RingingEnded, RingingStarted, Token, TurnEnded
from voiced.request import TurnOptions
from voiced.session import ringer
from voiced.session.agent_turn.scheduler import TIMER_PATIENCE_S

pytestmark = pytest.mark.looptime(noop_cycles=1)
SILENT = TurnOptions(silent=True)
TEA = "set a tea timer for 2 seconds"


def rings(s):
    """Those that were heard to their end."""
    turns = s.seen(TurnEnded)
    return [turn.reply for turn in turns if turn.source == "timer" and not turn.interrupted]


def pass_time(s, seconds):
    """As in a suspend, which the event loop's clock does not notice."""
    clock = s.session._alerts.clock
    s.session._alerts.clock = lambda: clock() + seconds


async def test_it_repeats_and_then_counts_as_missed(monkeypatch):
    monkeypatch.setattr(ringer, "RING_FOR_S", 16)
    async with scene() as s:
        await s.session.ask("remind me in 2 seconds to call Sam", SILENT)
        await sleep(10)
        assert s.session.alert_status["alerts"][0]["text"].endswith("call Sam, ringing")
        await sleep(20)
        status = s.session.alert_status
    assert rings(s) == ["Here is your reminder: call Sam."] * 4
    assert (status["alerts"], status["missed"][0]["name"]) == ([], "call Sam")
    assert [len(s.seen(RingingStarted)), s.seen(RingingEnded)[0].missed] == [1, True]


@pytest.mark.parametrize("after_s", [2.5, 5], ids=["in a ring", "between rings"])
@pytest.mark.parametrize(
    "how", ["stop.", "turn off the alarm.", "tap", "muted tap", "command", "typed", "button"]
)
async def test_it_is_stopped(how, after_s):
    async with scene("wake") as s:
        await s.session.ask(TEA, SILENT)
        await s.session.set_muted(how == "muted tap")
        await sleep(after_s)
        if how.endswith("tap"):
            await s.tap()
        elif how == "command":
            await s.session.stop()
        elif how == "typed":
            await s.session.ask("stop")
        elif how == "button":
            await s.session.stop_ringing(s.seen(RingingStarted)[0].alert_id)
        else:
            await s.say(how)
        await sleep(20)
        assert s.session.alert_status == {"alerts": [], "missed": []}
    assert len(rings(s)) <= 1
    assert not (s.chat.asked or s.seen(Failure) or s.seen(RingingEnded)[0].missed)


@pytest.mark.parametrize(
    ("how", "seconds"), [("snooze.", 600), ("five more minutes.", 300), ("button", 600)]
)
async def test_it_is_snoozed_although_the_key_has_stopped_it(how, seconds):
    async with scene() as s:
        await s.session.ask(TEA, SILENT)
        await sleep(5)
        if how == "button":
            await s.session.snooze(s.seen(RingingStarted)[0].alert_id)
        else:
            await s.hold_and_say(how, then=3)
        pass_time(s, seconds - 10)
        await sleep(5)
        assert len(rings(s)) == 1
        await sleep(8)
    assert rings(s) == ["The tea timer is done."] * 2


@pytest.mark.parametrize("words", ["cancel the alarm.", "snooze."])
async def test_silencing_an_alarm_keeps_its_other_days(words):
    async with scene() as s:
        await s.session.ask("wake me at 7 am every day", SILENT)
        [alarm] = s.session.alarms
        pass_time(s, alarm.due - s.now)
        await sleep(4)
        await s.hold_and_say(words, then=3)
        pass_time(s, 600)
        await sleep(5)
        await s.session.stop()
        assert [each.due for each in s.session.alarms] == [alarm.due + 86_400]
    assert len(rings(s)) == 1 + (words == "snooze.")


@pytest.mark.parametrize("pause_s", [0, 0.5, 1.2])
async def test_a_television_cannot_hold_it_up(pause_s):
    async with scene("open") as s:

        async def television():
            while True:
                await s.say("and in other news today" + "." * bool(pause_s), then=pause_s)

        talking = asyncio.create_task(television())
        await s.session.ask(TEA, SILENT)
        await sleep(TIMER_PATIENCE_S + 7)
        assert rings(s)
        await sleep(TIMER_PATIENCE_S + 9)
        talking.cancel()
        assert len(rings(s)) >= 2


async def test_a_ring_that_waited_for_the_word_stop_says_nothing():
    async with scene("open") as s:
        await s.session.ask(TEA, SILENT)
        await sleep(7.5)
        await s.say("okay please stop.", then=8)
    assert [each.text for each in s.seen(Token)][1:] == ["The tea timer is done."]


async def test_a_question_over_a_ring_is_answered_after_it():
    async with scene("open") as s:
        await s.session.ask(TEA, SILENT)
        await sleep(2.1)
        await s.say("why?", then=6)
        assert (s.chat.asked, len(rings(s)), len(s.session.timers)) == (["why?"], 1, 1)


async def test_neither_a_typed_turn_nor_an_interruption_loses_it():
    async with scene() as s:
        await s.session.ask(TEA, SILENT)
        await sleep(2.2)
        await s.session.interrupt()
        await s.session.ask("count")
        await sleep(4)
    assert len(rings(s)) == 1


async def test_it_waits_for_a_missing_speaker(monkeypatch):
    def gone():
        raise VoicedError("There is no speaker.")

    monkeypatch.setattr(ringer, "RING_FOR_S", 20)
    async with scene() as s:
        with monkeypatch.context() as patch:
            patch.setattr(s.sink, "play", gone)
            await s.session.ask(TEA, SILENT)
            await sleep(40)
            await s.session.stop()  # nobody has heard it, so this is not meant for it
            assert (len(s.seen(RingingStarted)), rings(s)) == (1, [])
        await sleep(ringer.RETRY_S)
    assert rings(s)[0] == "The tea timer ran out 1 minute ago."


async def test_after_a_long_suspend_each_says_once_how_late_it_is():
    async with scene() as s:
        for text in ("timer for 1 hour", "五分钟后提醒我", "remind me in 2 hours to go"):
            await s.session.ask(text, SILENT)
        pass_time(s, 4 * 3600)
        await sleep(30)
        assert len(s.session.alert_status["missed"]) == 3
    assert rings(s) == [
        "5分钟的计时器在3小时55分钟前就到时间了。",
        "The timer for 1 hour ran out 3 hours ago.",
        "Here is your reminder from 2 hours ago: go.",
    ]


async def test_it_never_wakes_while_nothing_is_set():
    async with scene() as s:
        glances = []
        s.session._alerts.clock = lambda: glances.append(1) or 0.0
        await sleep(5)
    assert not glances
