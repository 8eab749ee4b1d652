"""Tools, built-in commands, dictation and profiles: nothing happens before the commit."""

import random
from asyncio import sleep

import pytest

from tests.support.scene import REPLY, scene
from voiced.errors import UsageError, VoicedError
from voiced.events import Transcript, TurnEnded
from voiced.request import TurnOptions

pytestmark = pytest.mark.looptime(noop_cycles=1)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(30))
async def test_a_speculative_or_a_cancelled_turn_never_runs_a_tool(seed):
    chance = random.Random(seed)
    keyed = seed % 2
    async with scene("push-to-talk" if keyed else "open") as s:
        s.chat.wishes = ["trusted"]
        commits = []
        with s.bus.subscribed(
            lambda event: isinstance(event, Transcript) and commits.append(s.now)
        ):
            if keyed:
                s.session.press(s.now)
            for _ in range(chance.randint(1, 3)):
                await s.say("lights on. now.", then=chance.uniform(0.12, 2 if keyed else 0.2))
            assert s.chat.asked
            assert not s.toolbox.runs
            if keyed and chance.random() < 0.7:
                s.session.release(s.now)
            await sleep(chance.choice([0, 0.01, 0.05, 0.2]))
            s.session.stop()
            stopped_at = s.now
            await sleep(5)
    assert len(s.toolbox.runs) <= len(commits) <= 1
    assert all(commits[0] <= at <= stopped_at for at in s.toolbox.runs)


@pytest.mark.parametrize("how", ["tap", "unreported tap", "toggle", "confirm"])
async def test_an_untrusted_call_is_read_back_and_runs_once_allowed(how):
    async with scene() as s:
        s.chat.wishes = ["lights"]
        await s.hold_and_say("lights on.", then=0.1)
        with pytest.raises(VoicedError, match="No tool call"):
            await s.session.approve()  # not before it has been heard
        await sleep(3)
        assert (s.state, s.toolbox.runs) == ("confirming", [])
        if how == "tap":
            await s.tap()
        elif how == "unreported tap":
            s.session.press()
            s.session.release_unsure(s.now)
            await sleep(1)
        else:
            s.session.toggle(s.now) if how == "toggle" else s.session.approve()
        await sleep(4)
        assert s.state == "idle"
    assert [call.result for call in s.chat.calls] == ["It is on."]
    assert s.seen(TurnEnded)[0].reply.startswith("lights hall. Tap the key")
    assert s.chat.history == [("lights on.", f"{REPLY} ", False)]


@pytest.mark.parametrize("how", ["yes", "hold", "unsure hold", "dictation", "wait", "stop"])
async def test_nothing_else_allows_it(how):
    async with scene("open") as s:
        s.chat.wishes = ["lights"]
        await s.say("lights on.", then=3)
        s.chat.wishes = []
        if how == "yes":
            await s.say("yes.")
        elif how == "hold":
            await s.hold_and_say("yes.")
        elif how == "unsure hold":
            s.session.press(pressed_at := s.now)
            await sleep(0.6)
            s.session.release_unsure(pressed_at)
            await sleep(0.5)
            await s.say("no do not.")
        elif how == "dictation":
            s.session.toggle(options=TurnOptions(dictate=True))
        elif how == "stop":
            s.session.stop()
        await sleep(25)
        assert s.state == "idle"
    assert not s.toolbox.runs
    assert s.chat.calls[0].result.startswith("Not run")


@pytest.mark.parametrize(
    ("tool", "said", "result"),
    [
        ("trusted-slow", "One moment.", "It is on."),
        ("trusted-failing", "That failed.", "It broke."),
    ],
)
async def test_a_slow_call_is_announced_and_a_failed_one_reported(tool, said, result):
    async with scene() as s:
        s.chat.wishes = [tool]
        await s.hold_and_say("lights on.", then=10)
    assert s.seen(TurnEnded)[0].reply == (said if "failing" in tool else f"{said}\n{REPLY}")
    assert s.chat.calls[0].result == result


async def test_declining_a_call_keeps_what_the_user_is_saying():
    async with scene() as s:
        s.chat.wishes = ["lights"]
        await s.hold_and_say("lights on.", then=3)
        s.chat.wishes = []
        s.session.press()
        await s.say("what about")
        await s.session.decline()
        await s.hold_and_say("the kitchen?", then=5)
    assert s.chat.history[-1][0].endswith("what about the kitchen?")


async def test_a_turn_that_has_acted_is_not_asked_again_when_the_user_goes_on():
    async with scene("open") as s:
        s.chat.wishes = ["trusted"]
        await s.say("lights on.", then=1.8)
        s.chat.wishes = []
        await s.say("and the fan.", then=5)
    assert len(s.toolbox.runs) == 1
    assert [text for text, *_ in s.chat.history] == ["lights on.", "and the fan."]


async def test_a_built_in_command_acts_once_on_the_whole_utterance_with_no_model():
    async with scene() as s:
        s.session.press(s.now)
        await s.say("set a timer for one hour.", then=1)
        assert not s.session.timers
        await s.hold_and_say("and a half.", then=2)
    assert [timer.seconds for timer in s.session.timers] == [5400]
    assert "1 hour and 30 minutes" in s.seen(TurnEnded)[0].reply
    assert not s.chat.asked


async def test_dictation_types_and_neither_asks_nor_speaks():
    async with scene() as s:
        s.session.press(s.now, TurnOptions(dictate=True))
        await s.say("stop.", then=0.2)
        s.session.release(s.now)
        await sleep(2)
        assert s.state == "idle"
    assert (s.dictated, s.chat.asked, s.sink.played_s) == (["stop."], [], 0)


async def test_a_profile_is_chosen_by_prefix_or_by_key():
    async with scene(profiles={"shell": {}, "code": {"prefixes": ["hey coder"]}}) as s:
        for text in ("Shell, list files.", "hey coder, why?", "shells are nice."):
            await s.hold_and_say(text, then=4)
        s.session.press(s.now, TurnOptions(profile="code"))
        await s.hold_and_say("shell scripts?", then=4)
        with pytest.raises(UsageError, match="shell, code"):
            await s.session.press(s.now, TurnOptions(profile="cod"))
    assert s.chat.profiles == ["shell", "code", None, "code"]
    asked = ["list files.", "why?", "shells are nice.", "shell scripts?"]
    assert [text for text, *_ in s.chat.history] == asked


async def test_an_attachment_that_arrives_after_speculation_began_is_still_sent():
    async with scene() as s:
        s.session.press(s.now)
        await s.say("explain.", then=0.5)
        s.session.set_options(TurnOptions(attachment="x = 1"))
        s.session.release(s.now)
        await sleep(4)
    assert s.chat.history[0][0] == "x = 1\n\nexplain."


async def test_no_speculation_goes_to_a_profile_on_a_metered_model():
    async with scene(profiles={"cloud": {}}) as s:
        s.session.press(s.now)
        await s.say("cloud, turn it on.", then=2)
        await s.hold_and_say("no off.", then=4)
    assert s.chat.asked == ["turn it on. no off."]


async def test_dictation_does_not_stand_in_for_the_wake_word():
    async with scene("wake") as s:
        s.session.press(s.now, TurnOptions(dictate=True))
        await s.hold_and_say("dear sir.", then=1)
        await s.say("not for you.", then=3)
    assert (s.dictated, s.chat.asked) == (["dear sir."], [])


@pytest.mark.parametrize(
    "said",
    [["Set a timer.", "Never mind.", "Six minutes."], ["Set a timer for an hour.", "Never mind."]],
)
async def test_a_spoken_never_mind_reaches_the_skill(said):
    async with scene() as s:
        for text in said:
            await s.hold_and_say(text, then=0.1)
            await sleep(8)
        assert s.session.alert_status["alerts"] == []
