"""When voiced answers too soon, the rest of the utterance is not lost."""

from asyncio import sleep
from contextlib import asynccontextmanager

import pytest

from tests.support import scene as stand_ins
from tests.support.scene import REPLY, scene
from voiced.audio.replay import ReplayInput
from voiced.events import TurnEnded
from voiced.responses import reply_cache
from voiced.session.barge_in.continuation import AFTER_SPEECH_S, LISTENING_AFTER_TAP_S

pytestmark = pytest.mark.looptime(noop_cycles=1)
every_mode = pytest.mark.parametrize("mode", ["open", "wake", "push-to-talk"])
WHOLE = f"{REPLY} "


@asynccontextmanager
async def talking(mode="open", **sections):
    """A scene that is listening for a question."""
    async with scene(mode, **sections) as s:
        if mode == "wake":
            await s.say("jarvis")
        elif mode == "push-to-talk":
            await s.tap()
        yield s


async def say_in_parts(s, *parts, pause_s=0.7):
    for part in parts:
        await s.say(part, then=pause_s)
    await sleep(8)
    assert s.state == "idle"


def transcripts(s):
    return [turn.transcript for turn in s.seen(TurnEnded)]


def lengths(s):
    return [timer.seconds for timer in s.session.timers]


@every_mode
@pytest.mark.parametrize("pause_s", [0.5, 1.3])
async def test_three_parts_are_one_message(mode, pause_s):
    async with talking(mode) as s:
        await say_in_parts(s, "A coffee.", "With milk.", "And a biscuit.", pause_s=pause_s)
    assert len(s.sink.playbacks) == 3
    assert s.chat.history == [("A coffee with milk and a biscuit.", WHOLE, False)]
    assert len(s.seen(TurnEnded)) == 1


@every_mode
async def test_mandarin_parts_are_joined_without_spaces(mode):
    async with talking(mode) as s:
        await say_in_parts(s, "我要一杯咖啡.", "加牛奶.", "不加糖.")
    assert transcripts(s) == ["我要一杯咖啡加牛奶不加糖."]


@every_mode
async def test_a_part_that_begins_before_a_slow_reply_is_joined(mode):
    async with talking(mode) as s:
        s.chat.delay_s = 4
        await say_in_parts(s, "A coffee.", "With milk.", pause_s=2.5)
    assert s.chat.history == [("A coffee with milk.", WHOLE, False)]


@every_mode
async def test_a_part_that_follows_a_very_short_reply_is_joined(mode, monkeypatch):
    monkeypatch.setattr(stand_ins, "REPLY", "Yes.")
    async with talking(mode) as s:
        await s.say("Is it safe?", then=1)
        assert s.sink.played_s == pytest.approx(0.3, abs=0.02)
        await say_in_parts(s, "In Oslo.")
    assert s.chat.history == [("Is it safe in Oslo?", "Yes. ", False)]


async def test_the_reply_cache_keeps_only_the_joined_turn(monkeypatch):
    stored = []

    async def find(*_):
        return None

    monkeypatch.setattr(stand_ins, "REPLY", "Yes.")
    monkeypatch.setattr(reply_cache.ReplyCache, "find", find)  # its thread has a real clock
    monkeypatch.setattr(reply_cache.ReplyCache, "store", lambda _, key, __: stored.append(key))
    async with talking(profiles={"default": {"cache": True}}) as s:
        await say_in_parts(s, "Is it safe?", "In Oslo.", pause_s=1)
        await s.session.reset()
        await say_in_parts(s, "Is it safe in Oslo?")
    in_parts, in_one_breath = stored
    assert in_parts == in_one_breath


async def test_the_answer_to_a_short_question_back_is_a_turn_of_its_own(monkeypatch):
    monkeypatch.setattr(stand_ins, "REPLY", "Where?")
    async with talking() as s:
        await say_in_parts(s, "Is it safe?", "In Oslo.", pause_s=1)
    assert transcripts(s) == ["Is it safe?", "In Oslo."]


async def test_a_short_reply_that_was_heard_whole_is_not_interrupted_by_the_key(monkeypatch):
    monkeypatch.setattr(stand_ins, "REPLY", "Yes.")
    async with talking() as s:
        await s.say("Is it safe?", then=1)
        await s.hold_and_say("Why?", then=4)
    assert s.chat.history == [("Is it safe?", "Yes. ", False), ("Why?", "Yes. ", False)]


@pytest.mark.parametrize(
    ("first", "second", "pause_s", "asked"),
    [
        ("Turn it.", "right.", 0.5, "Turn it right."),
        ("这样说.", "对.", 0.5, "这样说对."),
        ("What comes.", "next.", 1, "What comes next."),
        ("Count.", "Okay.", 1.2, "Count."),
        ("Count.", "Mm-hmm.", 0.5, "Count."),
    ],
)
async def test_one_word_is_joined_unless_it_agrees_with_the_reply(first, second, pause_s, asked):
    async with talking() as s:
        await say_in_parts(s, first, second, pause_s=pause_s)
    assert s.chat.history == [(asked, WHOLE, False)]


async def test_a_cough_between_two_parts_does_not_separate_them():
    async with talking() as s:
        await s.say("A coffee.", then=0.5)
        await s.say("<cough>")
        while s.state == "listening":
            await sleep(0.1)
        await say_in_parts(s, "With milk.")
    assert transcripts(s) == ["A coffee with milk."]


@every_mode
@pytest.mark.parametrize(
    "parts",
    [
        ("Set a timer for five minutes.", "And thirty seconds."),
        ("Set a timer for five minutes.", "And ten seconds.", "And twenty seconds."),
        ("倒计时五分钟.", "三十秒."),
    ],
)
async def test_a_timer_that_was_set_on_half_a_sentence_is_replaced(mode, parts):
    async with talking(mode) as s:
        await s.say(parts[0], then=0.7)
        assert lengths(s) == [300]
        await say_in_parts(s, *parts[1:])
    assert lengths(s) == [330]
    assert len(s.seen(TurnEnded)) == 1
    assert not s.chat.history


async def test_cancelled_timers_come_back_when_the_sentence_goes_on():
    async with talking() as s:
        await s.say("Set a pasta timer for nine minutes.", then=6)
        before = s.session.timers
        await s.say("Cancel all timers.", then=0.7)
        assert not s.session.timers
        await say_in_parts(s, "Except for the pasta.")
    assert s.session.timers == before
    assert s.chat.history[0][0] == "Cancel all timers except for the pasta."


@pytest.mark.parametrize("volume", [1, 1.9])
async def test_the_volume_goes_back_when_the_sentence_goes_on(volume):
    async with talking(speak={"volume": volume}) as s:
        await say_in_parts(s, "Louder.", "Than a jet?")
    assert s.session.prosody.volume == pytest.approx(volume)
    assert transcripts(s) == ["Louder than a jet?"]


@pytest.mark.parametrize(("second", "volume"), [("That's better.", 1.4), ("Louder.", 1.96)])
async def test_a_command_of_one_word_stands_before_a_whole_sentence(second, volume):
    async with talking() as s:
        await say_in_parts(s, "Louder.", second)
    assert s.session.prosody.volume == pytest.approx(volume)


async def test_thanks_for_a_short_reply_does_not_bring_it_again(monkeypatch):
    monkeypatch.setattr(stand_ins, "REPLY", "Paris.")
    async with talking() as s:
        await say_in_parts(s, "Capital of France?", "Thanks.", pause_s=1.1)
    assert s.chat.history == [("Capital of France?", "Paris. ", False)]
    assert len(s.sink.playbacks) == 1


async def test_the_history_is_not_erased_on_half_a_sentence():
    async with talking() as s:
        await s.say("Hello.", then=5)
        await say_in_parts(s, "Start a new conversation.", "With my sister how?", pause_s=1.2)
    assert len(s.chat.history) == 2


@every_mode
async def test_a_tool_runs_once_and_only_when_no_more_can_follow(mode):
    async with talking(mode) as s:
        s.chat.wishes = ["trusted"]
        await s.say("Lights on.", then=1.2)
        await s.say("In the hall.")
        finished_at = s.now
        await sleep(8)
    assert s.toolbox.runs == [pytest.approx(finished_at + AFTER_SPEECH_S, abs=0.05)]
    assert transcripts(s) == ["Lights on in the hall."]


@pytest.mark.parametrize("mode", ["open", "push-to-talk"])
async def test_a_tool_does_not_wait_once_a_held_key_is_up(mode):
    async with scene(mode) as s:
        s.chat.wishes = ["trusted"]
        await s.hold_and_say("Lights on.", then=0.1)
        assert s.toolbox.runs


@pytest.mark.parametrize(
    "second",
    [
        "What time is it?",
        "And tell me a joke.",
        "Great.",
        "When does the shop close?",
        "That is all.",
        "But why is it raining?",
        "比特币是什么?",
    ],
)
async def test_a_new_request_leaves_the_timer_alone(second):
    async with talking() as s:
        await say_in_parts(s, "Set a timer for five minutes.", second)
    assert lengths(s) == [300]
    assert transcripts(s) == ["Set a timer for five minutes.", second]


async def test_a_command_is_not_swallowed_by_the_question_before_it():
    async with talking() as s:
        await say_in_parts(s, "Count.", "Set a timer for five minutes.")
    assert lengths(s) == [300]
    assert [turn.interrupted for turn in s.seen(TurnEnded)] == [True, False]


@pytest.mark.parametrize("first", ["Count.", "Louder."])
async def test_nor_is_a_command_with_a_hesitation_in_it(first):
    async with talking() as s:
        await s.say(first, then=0.7)
        await s.say("Set a timer", then=0.3)
        await say_in_parts(s, "for five minutes.")
    assert lengths(s) == [300]
    assert s.session.prosody.volume == (1.4 if first == "Louder." else 1)


@pytest.mark.parametrize(
    ("mode", "start"), [("open", ""), ("wake", "jarvis "), ("push-to-talk", None)]
)
async def test_a_command_that_was_still_waiting_is_done_before_the_next_request(mode, start):
    async with talking(mode) as s:
        await s.say("Hello.", then=5)
        if start is None:
            await s.tap()
        await s.say("New conversation.", then=0.7)
        if start is None:
            await s.hold_and_say("Tell me a joke.", then=8)
        else:
            await say_in_parts(s, f"{start}Tell me a joke.")
    assert s.chat.history == [("Tell me a joke.", WHOLE, False)]


async def test_stop_calls_off_a_command_that_was_still_waiting():
    async with talking() as s:
        await s.say("Hello.", then=5)
        await say_in_parts(s, "New conversation.", "Never mind.")
    assert s.chat.history == [("Hello.", WHOLE, False)]


@pytest.mark.parametrize(("first", "delay_s"), [("Pause the music.", 0), ("Count.", 2)])
async def test_a_request_that_follows_an_unanswered_one_can_be_continued_too(first, delay_s):
    async with talking() as s:
        s.chat.delay_s = delay_s
        await say_in_parts(s, first, "Set a timer for five minutes.", "And thirty seconds.")
    assert lengths(s) == [330]


async def test_a_tool_call_that_was_still_waiting_runs_although_a_command_follows():
    async with talking() as s:
        s.chat.wishes = ["trusted"]
        await say_in_parts(s, "Lights on.", "Set a timer for five minutes.")
    assert len(s.toolbox.runs) == 1
    assert lengths(s) == [300]


async def test_the_wake_word_begins_a_new_question():
    async with talking("wake") as s:
        await say_in_parts(s, "Count.", "jarvis what is this?")
    assert transcripts(s) == ["Count.", "what is this?"]


@pytest.mark.parametrize(("delay_s", "pause_s"), [(0.05, 1.6), (6, LISTENING_AFTER_TAP_S + 0.6)])
async def test_after_a_tap_the_listening_soon_ends(delay_s, pause_s):
    async with talking("push-to-talk") as s:
        s.chat.delay_s = delay_s
        await say_in_parts(s, "Count.", "Not for you.", pause_s=pause_s)
    assert s.chat.history == [("Count.", WHOLE, False)]


async def test_after_a_held_key_nothing_more_is_heard():
    async with scene() as s:
        await s.hold_and_say("Count.", then=0.3)
        await say_in_parts(s, "Not for you.")
    assert s.chat.history == [("Count.", WHOLE, False)]


async def test_an_input_that_may_hold_echo_waits_longer_and_does_not_hear_the_reply(monkeypatch):
    monkeypatch.setattr(ReplayInput, "is_full_duplex", None)
    async with talking("push-to-talk") as s:
        await s.say("A coffee.", then=0.8)
        assert not s.sink.played_s
        await s.say("With milk.", then=1.2)
        assert s.sink.played_s
        await say_in_parts(s, "One two three.")
    assert s.chat.history == [("A coffee. With milk.", WHOLE, False)]


async def test_endless_talk_is_not_joined_for_ever():
    async with talking(listen={"max_utterance_s": 5}) as s:
        await say_in_parts(s, *["and more news."] * 8)
    assert len(s.chat.history) > 1
