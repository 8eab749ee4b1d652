"""Turns that are not spoken: typed questions, announcements and timers, among spoken ones."""

import asyncio
import random
from asyncio import sleep

import pytest

from tests.support.scene import REPLY, WORD_S, scene
from voiced.errors import NotReadyError, UsageError, VoicedError
from voiced.events import ApprovalEnded, ApprovalRequested, Failure, Token, TurnEnded
from voiced.request import TurnOptions
from voiced.session.agent_turn.scheduler import MAX_QUEUED, TIMER_PATIENCE_S

pytestmark = pytest.mark.looptime(noop_cycles=1)
SILENT = TurnOptions(silent=True)
REPLY_S = WORD_S * len(REPLY.split())


async def events_of(turn):
    return [event async for event in turn.events()]


async def test_typed_turns_queue_and_each_has_only_its_own_events():
    async with scene() as s:
        turns = [s.session.ask(f"q{n}", TurnOptions(silent=n % 3 > 0)) for n in range(10)]
        streams = await asyncio.gather(*map(events_of, turns))
    assert s.chat.history == [(f"q{n}", f"{REPLY} ", False) for n in range(10)]
    assert len({turn.id for turn in turns}) == 10
    for n, (turn, events) in enumerate(zip(turns, streams, strict=True)):
        assert {getattr(event, "turn", turn.id) for event in events} == {turn.id}
        assert "".join(each.text for each in events if isinstance(each, Token)) == f"{REPLY} "
        assert (events[-1].transcript, events[-1].source) == (f"q{n}", "text")


@pytest.mark.parametrize("dictate", [False, True])
@pytest.mark.parametrize("silent", [False, True])
async def test_a_typed_turn_never_cuts_the_user_off(silent, dictate):
    async with scene() as s:
        s.session.press(options=TurnOptions(dictate=dictate))
        await s.say("first")
        typed = s.session.ask("typed", TurnOptions(silent=silent))
        await s.say("second", then=1)
        assert (len(s.seen(TurnEnded)), s.state) == (silent, "listening")
        await s.hold_and_say("third.", then=8)
    assert not any(turn.interrupted for turn in s.seen(TurnEnded))
    assert {turn.transcript for turn in s.seen(TurnEnded)} == {"typed", "first second third."}
    assert (await typed).reply == REPLY


@pytest.mark.parametrize("silent", [False, True])
async def test_only_an_audible_question_ends_a_spoken_reply(silent):
    async with scene() as s:
        await s.hold_and_say("count.", then=1)
        typed = await s.session.ask("typed", TurnOptions(silent=silent))
        await sleep(3)
    assert (typed.reply, typed.latency_ms is None) == (REPLY, silent)
    assert {text: cut for text, _, cut in s.chat.history} == {"count.": not silent, "typed": False}


@pytest.mark.parametrize("what", ["speech", "spoken stop", "key", "timer"])
async def test_a_silent_turn_is_not_cut(what):
    async with scene("open") as s:
        await s.session.ask("set a timer for 2 seconds", SILENT)
        if what != "timer":
            await s.session.ask("cancel all timers", SILENT)
        s.chat.wishes = ["trusted-endless"]
        typed = s.session.ask("typed", SILENT)
        await sleep(1)
        s.chat.wishes = []
        if what == "key":
            await s.hold_and_say("what is this?")
        elif what != "timer":
            await s.say("what is this?" if what == "speech" else "stop.")
        await sleep(5)
        assert (s.sink.played_s > 1) == (what != "spoken stop")
        report = await typed
    assert (report.interrupted, report.reply.endswith(REPLY), s.toolbox.finished) == (
        False,
        True,
        1,
    )


@pytest.mark.parametrize("how", ["tap", "toggle"])
async def test_the_key_does_not_approve_a_call_that_nobody_heard(how):
    async with scene() as s:
        s.chat.wishes = ["lights"]
        typed = s.session.ask("lights on", SILENT)
        await sleep(1)
        await (s.tap() if how == "tap" else s.session.toggle())
        await sleep(2)
        assert not s.toolbox.runs
        await typed.approve(s.seen(ApprovalRequested)[0].call_id)
        assert "Tap the key" not in (await typed).reply
    assert s.toolbox.finished == 1


async def test_of_two_waiting_calls_each_is_decided_by_its_id():
    async with scene() as s:
        s.chat.wishes = ["silent"]
        s.session.ask("typed", SILENT)
        await sleep(1)
        s.chat.wishes = ["spoken"]
        await s.hold_and_say("lights on.", then=2)
        silent, spoken = s.seen(ApprovalRequested)
        with pytest.raises(VoicedError, match=f"{silent.call_id} or {spoken.call_id}"):
            await s.session.approve()
        await s.session.decline(silent.call_id)
        with pytest.raises(VoicedError, match="No tool call"):
            await s.session.approve(silent.call_id)
        await s.session.approve(spoken.call_id)
        await sleep(5)
    assert [call.result[:7] for call in s.chat.calls] == ["Not run", "It is o"]
    ended = [(each.call_id, each.approved) for each in s.seen(ApprovalEnded)]
    assert ended == [(silent.call_id, False), (spoken.call_id, True)]


async def test_a_confirmation_without_an_id_never_reaches_past_the_turn_being_spoken():
    async with scene() as s:
        s.chat.wishes = ["wipe"]
        typed = s.session.ask("typed", SILENT)
        await sleep(1)
        spoken = s.session.say("Something else.")
        await sleep(0.1)
        with pytest.raises(VoicedError, match="being spoken"):
            await s.session.approve()
        [call] = s.seen(ApprovalRequested)
        with pytest.raises(VoicedError, match="No tool call"):
            await spoken.approve(call.call_id)
        await typed
    assert not s.toolbox.runs


async def test_a_tool_may_itself_say_or_ask_something():
    async with scene() as s:
        s.chat.wishes = ["trusted-slow"]
        outer = s.session.ask("outer")
        await sleep(0.2)
        s.chat.wishes = []
        await asyncio.gather(s.session.say("Inner."), s.session.ask("inner", SILENT))
        assert s.toolbox.finished == 0
        assert not (await outer).interrupted


async def test_a_due_timer_pauses_a_long_reply_which_then_goes_on(monkeypatch):
    monkeypatch.setattr("tests.support.scene.REPLY", "word " * 80)
    async with scene() as s:
        await s.session.ask("set a tea timer for 2 seconds", SILENT)
        turn = s.session.ask("ramble")
        await sleep(TIMER_PATIENCE_S + 6)
        assert s.seen(TurnEnded)[-1].source == "timer"
        report = await turn
    assert (report.interrupted, report.audio_ms) == (False, pytest.approx(80_000 * WORD_S, abs=20))


async def test_a_timer_that_is_cancelled_while_it_waits_to_ring_does_not():
    async with scene() as s:
        await s.session.ask("set a timer for 1 second", SILENT)
        s.session.press()
        await sleep(2)
        await s.hold_and_say("cancel all timers.", then=10)
    assert [turn.source for turn in s.seen(TurnEnded)] == ["text", "speech"]


async def test_a_due_timer_rings_over_a_running_tool_which_then_finishes():
    async with scene() as s:
        await s.session.ask("set a tea timer for 2 seconds", SILENT)
        s.chat.wishes = ["trusted-endless"]
        await s.hold_and_say("back up.", then=TIMER_PATIENCE_S + 5)
        assert {turn.source for turn in s.seen(TurnEnded)} == {"text", "timer"}
        await s.session.stop_ringing(s.session.timers[0].id)
        await sleep(20)
    spoken = s.seen(TurnEnded)[-1]
    assert (spoken.interrupted, spoken.reply.endswith(REPLY), s.toolbox.finished) == (
        False,
        True,
        1,
    )


async def test_a_due_timer_waits_for_the_user_and_for_a_short_reply():
    async with scene() as s:
        await s.session.ask("set a timer for 1 second", SILENT)
        await s.hold_and_say("one two three four five six.", then=10)
    assert [(turn.source, turn.interrupted) for turn in s.seen(TurnEnded)[1:3]] == [
        ("speech", False),
        ("timer", False),
    ]


@pytest.mark.parametrize("between", ["louder", "slower", "repeat that"])
async def test_repeat_gives_the_last_real_reply(between):
    async with scene() as s:
        await s.session.ask("count")
        await s.session.ask(between)
        await s.session.say("An announcement.")
        assert (await s.session.ask("repeat that")).reply == s.session.last_reply == REPLY
        await s.session.ask("new conversation")
        assert s.session.last_reply == ""


@pytest.mark.parametrize("options", [TurnOptions(attachment="A long text."), SILENT])
async def test_a_question_that_is_cancelled_before_any_reply_is_not_kept(options):
    async with scene() as s:
        turn = s.session.ask("summarise", options)
        await sleep(0.02)
        turn.cancel()
        assert (await turn).interrupted
    assert (len(s.chat.asked), s.chat.history) == (1, [])


async def test_stop_ends_queued_turns_and_cancel_only_its_own():
    async with scene() as s:
        first, second, third, fourth = (s.session.ask(text) for text in "abcd")
        second.cancel()
        await first
        await sleep(1)
        await s.session.stop()
        reports = await asyncio.gather(first, second, third, fourth)
    assert [report.interrupted for report in reports] == [False, True, True, True]
    assert s.chat.asked == ["a", "c"]


async def test_a_turn_that_is_refused_or_fails_raises_and_the_queue_goes_on():
    async with scene() as s:
        with pytest.raises(UsageError, match="typo"):
            await s.session.ask("a", TurnOptions(profile="typo"))
        s.chat.error = VoicedError("It broke.")
        turns = [s.session.ask("b", SILENT) for _ in range(MAX_QUEUED + 2)]
        errors = await asyncio.gather(*turns, return_exceptions=True)
        assert {str(error) for error in errors[:-1]} == {"It broke."}
        assert "waiting already" in str(errors[-1])
        s.chat.error = None
        assert (await s.session.ask("c")).reply == REPLY
    with pytest.raises(VoicedError, match="has ended"):
        await s.session.ask("d")


@pytest.mark.parametrize("yes", ["yes.", "go on.", "continue."])
async def test_a_spoken_reply_at_its_limit_offers_to_go_on_and_does(yes):
    async with scene() as s:
        s.chat.truncates = True
        await s.hold_and_say("count.", then=5)
        s.chat.truncates = False
        await s.session.ask("what time is it", SILENT)
        await s.hold_and_say(yes, then=5)
        s.chat.truncates = True
        await s.session.ask("silently", SILENT)
        await s.hold_and_say("yes.", then=5)
    first = s.seen(TurnEnded)[0]
    assert (first.reply, first.truncated) == (f"{REPLY}\nShall I go on?", True)
    assert [text for text, *_ in s.chat.history] == [
        "count.",
        "Go on from where you stopped.",
        "silently",
        "yes.",
    ]


async def test_while_another_program_has_the_speaker_only_the_key_is_heard():
    async with scene("open") as s:
        await s.session.ask("set a timer for 9 minutes", SILENT)
        reservation = s.session.reserve_speaker()
        await s.say("cancel all timers.", then=2)
        assert (s.state, len(s.session.timers)) == ("speaking", 1)
        await s.hold_and_say("what is this?", then=4)
        assert (await reservation).interrupted
        left_open = s.session.reserve_speaker()
        await sleep(1)
    assert s.chat.asked == ["what is this?"]
    with pytest.raises(NotReadyError):  # and not "interrupted", which would stop that program
        await left_open


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20))
async def test_whatever_happens_every_turn_ends_and_no_call_runs_unapproved(seed, monkeypatch):
    monkeypatch.setattr("voiced.session.ringer.RING_FOR_S", 5)
    chance = random.Random(seed)
    async with scene(chance.choice(["push-to-talk", "open"])) as s:
        session, turns = s.session, []
        actions = [
            lambda: turns.append(session.ask("typed", TurnOptions(silent=chance.random() < 0.5))),
            lambda: turns.append(session.ask("set a timer for 1 second", SILENT)),
            lambda: turns.append(session.say("Listen.")),
            lambda: turns and chance.choice(turns).cancel(),
            lambda: session.release_unsure(s.now),
            lambda: session.set_muted(chance.random() < 0.3),
            *(session.press, session.release, session.toggle, session.approve, session.stop),
        ]
        for _ in range(40):
            s.chat.wishes = chance.choice([[], [], ["lights"]])
            if chance.random() < 0.2:
                await s.say(chance.choice(["hello there.", "with a", "<cough>", "stop."]))
            else:
                chance.choice(actions)()
            await sleep(chance.choice([0, 0, 0.02, 0.1, 0.3, 1]))
        await asyncio.wait_for(asyncio.gather(*turns), 300)
        await sleep(50)
        assert not (session.is_busy or session.timers)
    assert not s.seen(Failure)
    assert len(s.seen(ApprovalEnded)) == len(s.seen(ApprovalRequested))
    assert len(s.toolbox.runs) <= sum(each.approved for each in s.seen(ApprovalEnded))
