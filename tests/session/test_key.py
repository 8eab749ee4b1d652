from asyncio import sleep

import pytest

from tests.support.scene import REPLY, scene
from voiced.errors import VoicedError
from voiced.events import Failure, StateChanged, Token, Transcript, TurnEnded
from voiced.request import TurnOptions

pytestmark = pytest.mark.looptime(noop_cycles=1)


async def test_a_held_key_gives_one_turn_whose_answer_is_ready():
    async with scene() as s:
        await s.hold_and_say("what is this?", then=4)
    [turn] = s.seen(TurnEnded)
    assert (turn.transcript, turn.reply) == ("what is this?", REPLY)
    assert turn.latency_ms < 50  # the answer was ready before the key came up
    states = [event.state for event in s.seen(StateChanged)]
    assert states == ["idle", "listening", "thinking", "speaking", "idle"]


async def test_speech_without_the_key_is_ignored():
    async with scene() as s:
        await s.say("what is this?", then=3)
    assert not s.chat.asked
    assert s.recogniser.longest_s == 0


async def test_a_word_begun_before_the_press_is_kept():
    async with scene() as s:
        await s.say("first")
        await s.hold_and_say("second.", then=4)
    assert s.chat.history[0][0] == "first second."


async def test_a_word_finished_after_the_release_is_kept():
    async with scene() as s:
        s.session.press(s.now)
        await s.say("one two")
        s.session.release(s.now)
        await s.say("three.", then=4)
    assert s.chat.history[0][0] == "one two three."


async def test_a_wrong_speculation_leaves_no_trace():
    async with scene() as s:
        s.session.press(s.now)
        await s.say("turn it on.", then=2)
        assert s.chat.asked == ["turn it on."]
        assert not (s.sink.played_s or s.chat.history or s.seen(Token) or s.seen(Transcript))
        await s.hold_and_say("no off.", then=4)
    assert [turn.transcript for turn in s.seen(TurnEnded)] == ["turn it on. no off."]
    assert len(s.chat.history) == len(s.seen(Transcript)) == 1


@pytest.mark.parametrize("metered", [True, False])
async def test_no_speculation_is_sent_to_a_metered_server_or_when_switched_off(metered):
    async with scene(speed={"speculate": metered}) as s:
        s.chat.metered = metered
        s.session.press(s.now)
        await s.say("turn it on.", then=2)
        await s.hold_and_say("no off.", then=4)
    assert s.chat.asked == ["turn it on. no off."]


async def test_a_long_utterance_is_settled_and_prefilled_as_it_goes():
    parts = [" ".join(f"w{n}x{m}" for m in range(6)) for n in range(12)]
    async with scene() as s:
        s.session.press(s.now)
        for part in parts:
            await s.say(part, then=0.25)
        await s.hold_and_say("end.", then=4)
    whole = " ".join([*parts, "end."])
    assert s.chat.history[0][0] == whole
    assert s.recogniser.longest_s < 9
    assert s.chat.asked[-2] == " ".join(parts)  # speculation at a pause is a prefill too


async def test_words_that_are_settled_are_prefilled_when_there_is_no_pause():
    text = " ".join(f"v{n}" for n in range(20))
    async with scene() as s:
        await s.hold_and_say(f"{text} end.", then=4)
    assert all(text.startswith(start) for start in s.chat.prefilled)
    assert len(s.chat.prefilled[-1].split()) > 10


async def test_a_server_that_prefills_by_word_gets_each_transcription_once():
    text = " ".join(f"v{n}" for n in range(20))
    prefilled = {}
    for by_word in (False, True):
        async with scene() as s:
            s.chat.by_word = by_word
            await s.hold_and_say(f"{text} end.", then=4)
        prefilled[by_word] = s.chat.prefilled
    assert prefilled[True][0] == prefilled[False][0]
    assert len(set(prefilled[True])) == len(prefilled[True])


@pytest.mark.parametrize("ending", ["", "<consonant>"])  # which takes one more STT pass
async def test_no_prefill_gets_ahead_of_the_answer_to_the_same_words(ending):
    async with scene() as s:
        s.chat.by_word = True
        await s.hold_and_say(f"what time? {ending}", then=4)
    assert (s.chat.asked, s.chat.prefilled) == (["what time?"], [])


async def test_without_speculation_the_wait_for_silence_is_spent_on_a_prefill():
    async with scene("open", speed={"speculate": False}) as s:
        s.chat.by_word = True
        await s.say("it rained all day.", then=4)
    assert s.chat.prefilled[-1] == "it rained all"


@pytest.mark.parametrize("order", [("press", "release"), ("release", "press")])
async def test_a_tap_listens_until_the_speech_ends_whichever_half_arrives_first(order):
    async with scene() as s:
        for half in order:
            getattr(s.session, half)(s.now + 0.05 * (half == "release"))
        await sleep(1)
        await s.say("what is this?", then=4)
        assert s.state == "idle"
    assert len(s.chat.history) == 1


async def test_a_tap_and_then_silence_does_not_listen_for_ever():
    async with scene() as s:
        s.session.press(s.now)
        s.session.release(s.now)
        await sleep(7)
        assert s.state == "idle"
    assert not s.chat.asked


async def test_a_lost_release_still_gets_its_answer_and_the_key_works_again():
    async with scene() as s:
        s.session.press(s.now)
        await s.say("first.", then=20)
        await s.hold_and_say("second.", then=4)
    assert [text for text, *_ in s.chat.history] == ["first.", "second."]


async def test_autorepeat_of_press_and_toggle_is_harmless():
    async with scene() as s:
        for move in (s.session.press, s.session.toggle):
            for wait in (0.5, *[0.03] * 10):
                move(s.now)
                await sleep(wait)
            await s.say("one two three?", then=1)
            assert s.state == "listening"
            (s.session.release if move == s.session.press else move)(s.now)
            await sleep(4)
    assert [text for text, *_ in s.chat.history] == ["one two three?"] * 2


async def test_a_press_interrupts_and_history_keeps_what_was_heard():
    async with scene() as s:
        await s.hold_and_say("count.", then=1.05)
        await s.hold_and_say("again.", then=4)
    assert s.chat.history == [("count.", "One two three", True), ("again.", f"{REPLY} ", False)]
    assert s.sink.playbacks[0].played_s < 1.1


async def test_stop_ends_a_reply():
    async with scene() as s:
        await s.hold_and_say("count.", then=1)
        s.session.stop()
        await sleep(3)
        assert s.state == "idle"
    assert s.sink.played_s < 1.1


@pytest.mark.parametrize("part", ["chat", "recogniser"])
@pytest.mark.parametrize("error", [VoicedError("It broke."), KeyError("unforeseen")])
async def test_a_failed_turn_is_audible_and_the_next_one_works(part, error):
    async with scene(speak={"cues": True}) as s:
        getattr(s, part).error = error
        await s.hold_and_say("first.", then=2)
        assert len(s.seen(Failure)) == 1
        assert s.sink.playbacks[-1].played_s > 0.3
        getattr(s, part).error = None
        await s.hold_and_say("second.", then=4)
    assert [text for text, *_ in s.chat.history] == ["second."]


async def test_too_long_an_utterance_keeps_what_was_heard():
    async with scene(listen={"max_utterance_s": 2}) as s:
        await s.hold_and_say("a b c d e f g h i j.", then=4)
    assert "over 2 seconds" in s.seen(Failure)[0].message
    assert s.chat.history[0][0] == "a b c d e"  # the pre-roll counts too


async def test_muted_it_hears_nothing_and_says_so():
    async with scene("open") as s:
        s.session.set_muted(True)
        await s.say("what is this?", then=2)
        assert s.state == "muted"
        with pytest.raises(VoicedError, match="unmute"):
            await s.session.press(s.now)
    assert not s.chat.asked


def lift_ctrl_first(s, pressed_at=None):
    """As on GNOME: the key's repeats stop, or never begin, and no release is reported."""
    return s.session.release_unsure(s.now - 0.1 if pressed_at is None else pressed_at)


@pytest.mark.parametrize("lag_s", [0.1, 0.25, 2])
async def test_a_hold_whose_release_is_not_reported_is_answered_within_half_a_second(lag_s):
    async with scene() as s:
        s.session.press()
        await s.say("what is this?", then=lag_s)
        await lift_ctrl_first(s)
        await sleep(4)
        await s.hold_and_say("and this?", then=4)
    first, second = s.seen(TurnEnded)
    assert (first.transcript, second.transcript) == ("what is this?", "and this?")
    assert first.latency_ms < 500


async def test_a_tap_whose_release_is_not_reported_is_a_tap():
    async with scene() as s:
        s.session.press(pressed_at := s.now)
        await sleep(0.6)
        await lift_ctrl_first(s, pressed_at)
        await s.say("what is this?", then=4)
    assert s.seen(TurnEnded)[0].latency_ms < 300


@pytest.mark.parametrize(
    ("before", "pause_s"), [("first.", 0), ("first.", 0.3), ("first with", 1), ("", 2)]
)
async def test_a_hold_goes_on_when_another_key_has_ended_its_repeats(before, pause_s):
    async with scene() as s:
        s.session.press()
        await sleep(0.6)
        await s.say(before)
        await lift_ctrl_first(s)
        await sleep(pause_s)
        await s.say("one two three.", then=1.5)
        assert s.state == "listening"
        await s.say("four.", then=0.15)
        await s.session.release()
        await sleep(4)
    [turn] = s.seen(TurnEnded)
    assert turn.transcript == f"{before} one two three. four.".strip()
    assert turn.latency_ms < 100


@pytest.mark.parametrize(("ending", "wait_s"), [("tap", 0.5), ("silence", 11)])
async def test_a_tapped_dictation_lasts_until_the_next_tap_or_a_long_silence(ending, wait_s):
    dictate = TurnOptions(dictate=True)
    async with scene() as s:
        await s.tap(dictate)
        await s.say("dear sir.", then=7)
        await s.say("thank you.", then=0.5)
        assert not s.dictated
        if ending == "tap":
            await s.tap(dictate)
        await sleep(wait_s)
        assert (s.dictated, s.state) == (["dear sir. thank you."], "idle")
