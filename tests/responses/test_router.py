"""Every request is done, declined in fixed words, or left to the model."""

from contextlib import asynccontextmanager

import pytest

from tests.support.scene import scene
from voiced import Engine, Session, Settings
from voiced.errors import UsageError
from voiced.llm.base import LLM, ToolCall

CLAIM = "I have done it."
TOPICS = {"Turn on the light.": "home", "把灯打开": "home"}
DOUBTFUL = ["A bit of Bowie would be nice."]


class Scripted(LLM):
    """Gives its answers in turn, and then claims to have acted."""

    def __init__(self, *answers):
        self.answers, self.prompts = list(answers), []

    async def stream(self, messages, max_tokens):
        self.prompts.append(messages)
        answer = self.answers.pop(0) if self.answers else CLAIM
        for item in answer if isinstance(answer, list) else [answer]:
            yield item


class KnownTopics(Engine):
    async def classifier(self):
        return self

    def topic(self, text, follows=None):
        return TOPICS.get(text)

    def may_be_request(self, text, follows_chat):
        return text in DOUBTFUL


@asynccontextmanager
async def typing(llm, functions=(), **sections):
    async with (
        KnownTopics(Settings(**sections), llm=llm) as engine,
        Session(engine, audio_in=None, audio_out=None, tools=functions) as session,
    ):

        async def ask(text):
            return (await session.ask(text)).reply

        ask.session = session
        yield ask


def light(on: bool):
    """Switches the light."""
    if not on:
        raise ValueError("it is stuck")


def command(*phrases, run=("echo", "ran"), **further):
    test = {"description": "A test.", "run": run, "phrases": phrases, "trusted": True}
    return {"commands": {"test": test | further}}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Turn on the light.", "I cannot see or control"),
        ("把灯打开", "我不能查看或控制"),
        ("Never mind, cancel it.", "changed nothing"),
        ("Thanks. Is that laundry time or still going?", "No timer is set"),
        ("The oven is at 400 Fahrenheit, what's that in Celsius?", "about 204.44"),
        ("It's minus five Celsius, what's that in Fahrenheit?", "is 23 degrees"),
        ("We walked 5 miles. How many kilometres is that?", "about 8.05"),
        ("It is ninety pounds with ten percent off, so what would I pay?", "is 81 pounds"),
        ("And divide that by 6.", "could not work that out"),
        ("Give me the headlines while I make coffee.", "cannot see that"),
        ("Cancel the rice one.", "did nothing"),
        ("取消米饭那个", "没有"),
    ],
)
async def test_an_action_that_nothing_covers_never_reaches_the_model(text, words):
    llm = Scripted()
    async with typing(llm) as ask:
        assert words in await ask(text)
    assert not llm.prompts


async def test_a_skill_turn_is_in_the_models_history_but_a_change_of_voice_is_not():
    llm = Scripted("Eggs.")
    async with typing(llm) as ask:
        confirmed = await ask("Set a timer for five minutes.")
        await ask("Slower.")
        assert await ask("What boils in that time?") == "Eggs."
    # None of it is the model's own words, which it would copy, nor part of the question.
    said, answer, question = llm.prompts[0][1:]
    assert "Set a timer for five minutes." in said.content
    assert confirmed in said.content
    assert "Slower" not in said.content
    assert (answer.content, question.content[:10]) == ("What is your next question?", "What boils")


async def test_a_model_that_copied_the_answer_to_skill_turns_is_not_shown_that():
    llm = Scripted("What is your next question?")
    async with typing(llm) as ask:
        await ask("Set a timer for five minutes.")
        await ask("Who wrote Emma?")
        await ask("Who wrote Dracula?")
    *before, last = (said.content for said in llm.prompts[0])
    assert last == "Who wrote Emma?"
    assert [said.content for said in llm.prompts[1]] == [*before, "Who wrote Dracula?"]


async def test_a_change_of_voice_takes_a_follow_up_and_leaves_the_one_before():
    async with typing(Scripted()) as ask:
        assert [await ask("Slower."), await ask("A little more.")] == ["Slower."] * 2
        await ask("Set a timer for five minutes.")
        assert [await ask("Quieter."), await ask("A little more.")] == ["Quieter."] * 2
        assert "cancelled" in await ask("Cancel it.")


async def test_the_list_of_abilities_is_kept_from_the_model():
    llm = Scripted()
    async with typing(llm) as ask:
        await ask("What can you do?")
        await ask("Who wrote Emma?")
    assert [said.content for said in llm.prompts[0][1:]] == ["Who wrote Emma?"]


@pytest.mark.parametrize(
    ("text", "lengths"),
    [
        ("And another one for 25 minutes for the rice.", [300, 1500]),
        ("Add another 20 minutes to it, would you?", [1500]),
        ("How long is left on that?", [300]),
    ],
)
async def test_a_timer_can_be_referred_to_after_other_turns(text, lengths):
    llm = Scripted()
    async with typing(llm) as ask:
        await ask("Set a timer for five minutes.")
        await ask("What is 6 times 7?")
        assert "timer" in (await ask(text)).lower()
        assert sorted(timer.seconds for timer in ask.session.timers) == lengths
    assert not llm.prompts


async def test_a_refusal_is_kept_from_the_model_and_leaves_it_meaning_the_same():
    llm = Scripted()
    async with typing(llm) as ask:
        await ask("Set a timer for five minutes.")
        await ask("Turn on the light.")
        assert "cancelled" in await ask("Never mind, cancel it.")
        await ask("Who wrote Emma?")
    assert "light" not in llm.prompts[0][-1].content


async def test_a_correction_after_a_hesitation_changes_what_was_set():
    async with typing(Scripted()) as ask:
        await ask("Set a timer for five minutes.")
        await ask("Hmm, make that eight instead.")
        await ask("Actually, stick another two minutes on that.")
        assert [timer.seconds for timer in ask.session.timers] == [600]


async def test_a_conversion_drops_no_word_that_changes_the_amount():
    async with typing(Scripted()) as ask:
        assert "1,360" not in await ask("I have half of 3 pounds, what's that in grams?")


async def test_next_is_no_media_key_in_mid_conversation():
    async with typing(Scripted("Crack the eggs.", "Whisk them.")) as ask:
        assert "no desktop" in await ask("Next.")
        await ask("How do I make an omelette?")
        assert await ask("Next.") == "Whisk them."
        assert "no desktop" in await ask("Next song.")


@pytest.mark.parametrize(
    ("answers", "reply"),
    [
        ([], "I could not do that with the tools that I have."),
        (["Which room?"], "Which room?"),
        (["It is on. Anything else?"], "I could not do that with the tools that I have."),
        ([["It is on.", ToolCall("light", {"on": True})]], CLAIM),
        ([ToolCall("light", {"on": False})], "That failed."),
        ([ToolCall("lamp", {})], "I could not do that with the tools that I have."),
    ],
)
async def test_with_tools_a_claim_is_spoken_only_after_a_call_that_succeeded(answers, reply):
    async with typing(Scripted(*answers), [light]) as ask:
        assert await ask("Turn on the light.") == reply


async def test_no_claim_follows_a_failed_call_in_conversation_either():
    async with typing(Scripted(ToolCall("light", {"on": False})), [light]) as ask:
        assert await ask("It is too bright to think.") == "That failed."


@pytest.mark.parametrize(
    ("request_", "lengths", "reply"),
    [("set a timer for 9 minutes", [540], CLAIM), ("fly me to the moon", [], "That failed.")],
)
async def test_the_model_can_call_a_skill(request_, lengths, reply):
    llm = Scripted(ToolCall("voiced_alerts", {"request": request_}))
    async with typing(llm, tools={"offer_skills": True}) as ask:
        assert await ask("Time the pasta as the packet says.") == reply
        assert [timer.seconds for timer in ask.session.timers] == lengths


async def test_skills_are_not_offered_to_the_default_model():
    llm = Scripted(ToolCall("voiced_alerts", {"request": "set a timer for 9 minutes"}))
    async with typing(llm) as ask:
        assert await ask("Time the pasta as the packet says.") != CLAIM
        assert not ask.session.timers


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("Dim the living-room to 40%.", "living room 40"),
        ("Could you dim the HALL to forty two, please?", "hall 42"),
        ("把hall调到三十", "hall 30"),
        ("Dim the hall to -5.", "test was not run: in level, -5 is less than the minimum of 0."),
        ("Dim the attic to 40.", CLAIM),
        ("Dim the hall to 4.5.", CLAIM),
        ("Never dim the hall to 40.", CLAIM),
    ],
)
async def test_a_phrase_runs_its_command_with_no_model(text, reply):
    tools = command(
        "dim the {room} to {level}",
        "把{room}调到{level}",
        run=("echo", "{room}", "{level}"),
        parameters={
            "room": {"choices": ["hall", "living room"]},
            "level": {"type": "integer", "minimum": 0},
        },
    )
    async with typing(Scripted(), tools=tools) as ask:
        assert await ask(text) == reply


@pytest.mark.parametrize(("program", "reply"), [("true", "Done."), ("false", "That failed.")])
async def test_a_phrase_reports_how_its_command_went(program, reply):
    async with typing(Scripted(), tools=command("next", run=(program,))) as ask:
        assert await ask("Next.") == reply


async def test_a_phrase_keeps_the_confirmation(tmp_path):
    mark = tmp_path / "ran"
    tools = command("back up", run=("touch", str(mark)), trusted=False) | {"confirm_s": 0.05}
    async with typing(Scripted(), tools=tools) as ask:
        assert (await ask("Back up.")).endswith("Not allowed.")
    assert not mark.exists()


@pytest.mark.parametrize("phrase", ["go", "go {where} {where}", "go {where} {when}", "{where}"])
def test_a_phrase_that_does_not_fit_the_parameters_is_refused(phrase):
    with pytest.raises(UsageError, match="the phrase"):
        Settings(tools=command(phrase, run=("echo", "{where}"), parameters={"where": {}}))


async def test_help_names_what_is_enabled():
    async with typing(Scripted()) as ask:
        plain = await ask("What can you do?")
    async with typing(Scripted(), tools=command("go")) as ask:
        assert "tools: test" in await ask("What can you do?")
    assert "timer" in plain
    assert "weather" not in plain
    assert "I cannot call" in plain


@pytest.mark.looptime(noop_cycles=1)
@pytest.mark.parametrize(
    ("profile", "text", "chosen"),
    [
        ({}, "Work out a plan.", None),
        ({}, "Work, a plan.", "work"),
        ({"prefixes": ["work"]}, "Work a plan.", "work"),
    ],
)
async def test_a_profiles_name_chooses_it_only_before_a_comma(profile, text, chosen):
    async with scene(profiles={"work": profile}) as s:
        await s.hold_and_say(text, then=5)
    assert s.chat.profiles == [chosen]
