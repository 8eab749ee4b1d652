import random
from asyncio import all_tasks, sleep

import pytest

from tests.support.scene import REPLY, WORD_S, scene
from voiced.events import Failure, Transcript, TurnEnded

pytestmark = pytest.mark.looptime(noop_cycles=1)
REPLY_S = WORD_S * len(REPLY.split())


def questions(s):
    return [text for text, *_ in s.chat.history]


@pytest.mark.parametrize("text", ["what is this?", "yes."])
async def test_a_finished_utterance_is_answered_at_once(text):
    async with scene("open") as s:
        await s.say(text, then=4)
    [turn] = s.seen(TurnEnded)
    assert turn.transcript == text
    assert turn.latency_ms < 300


async def test_a_thinking_pause_does_not_end_the_turn():
    async with scene("open") as s:
        await s.say("coffee with a", then=1)
        assert not s.sink.played_s
        await s.say("biscuit.", then=4)
    assert questions(s) == ["coffee with a biscuit."]


async def test_a_sentence_left_hanging_is_answered_in_the_end():
    async with scene("open") as s:
        await s.say("coffee with a", then=6)
    assert 2000 < s.seen(TurnEnded)[0].latency_ms < 2300


async def test_going_on_just_after_the_reply_began_makes_one_utterance():
    async with scene("open") as s:
        await s.say("a coffee.", then=0.5)
        await s.say("and a biscuit.", then=4)
    assert s.chat.history == [("a coffee and a biscuit.", f"{REPLY} ", False)]
    assert len(s.seen(TurnEnded)) == 1


async def test_speech_over_a_reply_stops_it_and_is_answered():
    async with scene("open") as s:
        await s.say("count.", then=1.6)
        await s.say("no the other one.", then=4)
    assert s.chat.history[0] == ("count.", "One two three four", True)
    assert questions(s) == ["count.", "no the other one."]
    assert s.sink.playbacks[0].played_s < 1.45
    assert s.sink.playbacks[1].played_s == pytest.approx(REPLY_S, abs=0.02)


@pytest.mark.parametrize("sound", ["<cough>", "mm-hmm.", "嗯."])
async def test_the_reply_pauses_and_resumes_after_a_cough_or_a_backchannel(sound):
    async with scene("open") as s:
        await s.say("count.", then=1.5)
        await s.say(sound)
        assert s.state == "listening"
        await sleep(5)
    assert s.chat.history == [("count.", f"{REPLY} ", False)]
    assert s.sink.played_s == pytest.approx(REPLY_S, abs=0.05)


@pytest.mark.parametrize("text", ["far away.", "away."])
async def test_words_that_the_detector_doubts_still_interrupt(text):
    async with scene("open") as s:
        await s.say("count.", then=1.6)
        await s.say(text, then=4)
    assert questions(s) == ["count.", text]


@pytest.mark.parametrize("noise", ["<tick>", "<rustle>"])
async def test_a_doubtful_sound_pauses_the_reply_at_once_and_briefly(noise):
    async with scene("open") as s:
        await s.say("count.", then=1.6)
        played_s = s.sink.played_s
        await s.say(noise)
        assert s.sink.played_s < played_s + 0.05
        await sleep(0.7)
        assert s.state == "speaking"
        assert s.sink.played_s > played_s + 0.1
        await sleep(REPLY_S)
    assert s.chat.history == [("count.", f"{REPLY} ", False)]
    assert s.sink.played_s == pytest.approx(REPLY_S, abs=0.05)


async def test_a_noise_that_comes_again_does_not_make_the_reply_stutter():
    async with scene("open") as s:
        await s.say("count.", then=1)
        await s.say("<rustle>", then=0.7)
        played_s = s.sink.played_s
        await s.say("<rustle>", then=0.7)
        assert s.sink.played_s == pytest.approx(played_s + 1, abs=0.05)


@pytest.mark.parametrize("after_s", [0.5, 1.5])
async def test_stop_just_stops(after_s):
    async with scene("open") as s:
        await s.say("count.", then=after_s)
        await s.say("stop.", then=4)
    assert questions(s) == s.chat.asked == ["count."]
    assert s.sink.played_s < after_s


async def test_noise_gets_no_reply():
    async with scene("open") as s:
        await s.say("<cough>", then=2)
        assert s.state == "idle"
    assert not (s.chat.asked or s.seen(Transcript) or s.seen(Failure))


@pytest.mark.parametrize(
    ("text", "confidence", "answered"),
    [("Thank you.", -1.3, False), ("Thank you.", -0.3, True), ("Count up.", -1.3, True)],
)
async def test_the_thanks_that_whisper_writes_for_a_sneeze_get_no_reply(text, confidence, answered):
    async with scene("open") as s:
        s.recogniser.confidence = confidence
        await s.say(text, then=5)
    assert questions(s) == ([text] if answered else [])


@pytest.mark.parametrize("text", ["Oh!", "Oop!", "Whoops.", "Ahem."])
async def test_what_whisper_writes_for_a_cough_or_an_echo_is_not_joined_to_the_question(text):
    async with scene("open") as s:
        await s.say("count.", then=1.2)
        await s.say(text, then=6)
    assert questions(s) == s.chat.asked == ["count."]


@pytest.mark.parametrize("pause_s", [0, 0.3, 2])
async def test_the_request_may_follow_the_wake_word_at_once_or_later(pause_s):
    async with scene("wake") as s:
        await s.say("not for you.", then=3)
        await s.say("jarvis", then=pause_s)
        await s.say("what is this?", then=4)
    assert questions(s) == ["what is this?"]


async def test_a_follow_up_needs_no_wake_word_for_a_short_while():
    async with scene("wake") as s:
        await s.say("jarvis first one.", then=REPLY_S + 2)
        await s.say("second one.", then=REPLY_S + 7)
        await s.say("third one.", then=4)
    assert questions(s) == ["first one.", "second one."]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
async def test_whatever_happens_it_comes_to_rest_and_reports_what_it_stored(seed):
    chance = random.Random(seed)
    async with scene(chance.choice(["push-to-talk", "open", "wake"])) as s:
        tasks, talk = len(all_tasks()), s.session
        for _ in range(25):
            action = chance.choice([talk.press, talk.release, talk.toggle, None, None, "stop"])
            if action is None:
                await s.say(chance.choice(["jarvis hello there.", "with a", "<cough>", "stop."]))
            else:
                talk.stop() if action == "stop" else action(s.now)
            await sleep(chance.choice([0, 0.02, 0.1, 0.3, 1]))
        await sleep(20)
        assert s.state == "idle"
        assert len(all_tasks()) == tasks
    assert not s.seen(Failure)
    assert questions(s) == [turn.transcript for turn in s.seen(TurnEnded)]


async def test_the_wake_word_counts_late_in_the_follow_up_window_too():
    async with scene("wake") as s:
        await s.say("jarvis first one.", then=REPLY_S + 4.3)
        await s.say("jarvis", then=3)
        await s.say("second one.", then=4)
    assert questions(s) == ["first one.", "second one."]
