"""How long a session waits in a pause."""

from asyncio import sleep

import pytest

from tests.support import scene as stand_ins
from tests.support.scene import scene
from voiced.events import TurnEnded

pytestmark = pytest.mark.looptime(noop_cycles=1)


async def latency_ms(s, text):
    await s.say(text, then=8)
    return s.seen(TurnEnded)[-1].latency_ms


@pytest.mark.parametrize(
    "parts", [("It is 202.", "555.", "0142."), ("We need rice, beans.", "oil and salt.")]
)
async def test_groups_that_each_sound_finished_are_waited_for(parts):
    async with scene("open") as s:
        for part in parts:
            assert not s.sink.played_s
            await s.say(part, then=1.3)
        await sleep(5)
    [turn] = s.seen(TurnEnded)
    assert (turn.transcript, turn.cut_in) == (" ".join(parts), False)


async def test_the_answer_to_a_question_for_an_address_is_waited_for(monkeypatch):
    monkeypatch.setattr(stand_ins, "REPLY", "What is your address?")
    async with scene("open") as s:
        assert await latency_ms(s, "Mill Lane.") < 300
        assert await latency_ms(s, "Mill Lane.") > 1500


async def test_later_looks_at_a_pause_shorten_or_lengthen_the_wait():
    latencies = []
    for later in (0.99, 0.01):
        async with scene("open") as s:
            s.recogniser.finished = -3.5
            s.smart_turn.answers = [0.5, 0.5, later, later]
            latencies.append(await latency_ms(s, "It rains."))
            assert s.smart_turn.looks >= 3
    assert latencies[0] + 300 < latencies[1]


async def test_a_held_key_needs_no_smart_turn():
    async with scene() as s:
        await s.hold_and_say("It rains.", then=5)
    assert s.smart_turn.looks == 0
    assert s.seen(TurnEnded)[0].cut_in is None


@pytest.mark.parametrize("filler", ["um.", "Erm.", "嗯."])
async def test_after_a_tap_an_um_does_not_end_the_turn(filler):
    async with scene() as s:
        await s.tap()
        await s.say(filler, then=3)
        await s.say("what is this?", then=5)
    assert s.seen(TurnEnded)[0].transcript.endswith("what is this?")


async def test_adding_to_a_question_that_the_key_ended_is_no_cut_in():
    async with scene("open") as s:
        await s.hold_and_say("a coffee.", then=0.4)
        await s.say("and a biscuit.", then=6)
    [turn] = s.seen(TurnEnded)
    assert (turn.transcript, turn.cut_in) == ("a coffee and a biscuit.", False)


async def test_prompting_a_slow_reply_is_no_cut_in():
    async with scene("open") as s:
        s.chat.delay_s = 6
        await s.say("a coffee.", then=5)
        await s.say("hello?", then=12)
    assert [turn.cut_in for turn in s.seen(TurnEnded)] == [False]


async def test_each_cut_in_is_reported_and_makes_the_session_wait_longer():
    async with scene("open") as s:
        before = await latency_ms(s, "coffee with a")
        for _ in range(3):
            await s.say("a coffee.", then=0.6)
            await s.say("and a biscuit.", then=6)
        after = await latency_ms(s, "coffee with a")
    assert [turn.cut_in for turn in s.seen(TurnEnded)] == [False, True, True, True, False]
    assert after == pytest.approx(1.3 * before, rel=0.03)
