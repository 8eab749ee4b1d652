from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.llm_servers import Answer, contents, take_turn, token_limit
from voiced.errors import VoicedError
from voiced.llm.reasoning import ReasoningFilter

MENTIONS = [
    "3 < 4 and [a] <thin",
    "The <think> tag starts it. That is all.",
    "Put it between <think> and </think>. Then answer.",
    'It writes "<think>" first, or <think>...</think> in full.',
    "It ends with </think> and the answer.",
    "<think> is the tag that Qwen uses.",
    "Like so:\n```\n<think>\nhm\n</think>\n```",
    "It starts with <think>\nand goes on.",
    "That tag is <think>",
    "它用<think>标签开始。",
    "<think> and </think> are tags that wrap reasoning.",
    "1. <think> opens it.\n2. </think> closes it.",
    "Qwen uses <think>reasoning</think> blocks.",
    "Two tags. <think> Opens it. More follows.",
    "Models write this:\n<think>\nand then go on. More text.",
    "It writes `<|channel|>analysis` first.",
]
HARMONY = "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>"
# The ends of Ollama's templates for a model that always reasons, and for one with a switch.
OPENS = "{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}<|im_start|>assistant\n<think>\n"
SWITCHES = "<|im_start|>assistant\n{{ if not $.Think }}<think>\n\n</think>\n\n{{ end }}"
THINKING = {"capabilities": ["completion", "thinking"]}
UNOPENED = Answer(("France, so ", "Paris.\n", "</think>", "\n\n", "Paris."))


@pytest.mark.parametrize(
    ("written", "visible"),
    [
        ("<think>a <b> c</think>\n\nYes.", "Yes."),
        ("<thinking>x</think>y</thinking>[THINK]z[/THINK]Yes.", "Yes."),
        ("<think>never closed </thi", ""),
        ("<THINK>Hm.</Think>Yes.", "Yes."),
        ("<think> let me see. </think> Yes.", "Yes."),
        ("<think> let me see.</think>", ""),
        ("<think>Hm</think> yes.", "yes."),
        ("<think> let me see.\n</think> yes.", "yes."),
        (f"Well. {HARMONY}Yes.", "Well. Yes."),
        ("<|channel>thought\nHm.<channel|>Yes.", "Yes."),
        (f"{HARMONY}Yes.<|return|>", "Yes."),
        ("<|channel|>final<|message|>Yes.", "Yes."),
        ("<mm:think>Hm.</mm:think>Yes.", "Yes."),
        ("<seed:think>Hm.</seed:think>Yes.", "Yes."),
        ("</think>\nYes.", "Yes."),
        *((text, text) for text in MENTIONS),
    ],
)
@settings(derandomize=True, max_examples=20)
@given(cuts=st.sets(st.integers(0, 60)))
def test_reasoning_is_left_out_however_the_tokens_are_cut(written, visible, cuts):
    thoughts = ReasoningFilter()
    tokens = [written[start:end] for start, end in pairwise([0, *sorted(cuts), None])]
    assert "".join(map(thoughts.feed, tokens)) + thoughts.flush() == visible


@pytest.mark.parametrize(
    "written",
    ["<think> and </think> are tags.", "Qwen uses <think>this</think> form.", "Use `</think>`."],
)
def test_a_mention_does_not_confirm_a_suspicion(written):
    reasoning = ReasoningFilter("likely")
    assert "".join(map(reasoning.feed, written)) + reasoning.flush() == written


@pytest.mark.parametrize("start", ["answer", "unknown"])
def test_an_ordinary_reply_is_not_held_back(start):
    reasoning = ReasoningFilter(start)
    tokens = ["Paris", " has", " a", " tower", "."]
    assert [reasoning.feed(token) for token in tokens] == tokens


@pytest.mark.parametrize(
    "written",
    [f"{HARMONY}Yes.", "<|channel>thought\nHm.<channel|>Yes.", "<mm:think>a</mm:think>Yes."],
)
async def test_no_kind_of_tag_reaches_the_listener(any_server, chat_on, written):
    any_server.answers.append(Answer(tuple(written)))
    async with chat_on(any_server) as chat:
        assert (await take_turn(chat, "Hi"))[1] == "Yes."


async def test_a_mention_of_a_tag_keeps_the_reply_whole(server, chat_on):
    server.answers.append(Answer(("The ", "<think>", " tag starts it.")))
    async with chat_on(server) as chat:
        assert (await take_turn(chat, "Hi"))[1] == "The <think> tag starts it."


@pytest.mark.parametrize(
    ("shown", "think"),
    [
        (THINKING | {"template": OPENS}, True),
        ({"capabilities": ["completion"], "template": OPENS}, False),
        (THINKING, False),
    ],
    ids=["template", "imported", "no template"],
)
async def test_ollama_tells_of_reasoning_without_an_opening_tag(server, chat_on, shown, think):
    server.pages["/api/show"] = shown
    server.answers.append(UNOPENED)
    async with chat_on(server) as chat:
        assert (await take_turn(chat, "Hi"))[1] == "Paris."
    assert {body["think"] for body in server.bodies} == {think}
    assert 3000 < token_limit(server.questions[0]) < server.context


@pytest.mark.parametrize(
    ("shown", "think"),
    [
        ({"template": SWITCHES}, False),
        ({"template": "{{ .Prompt }}", "thinking": {"values": [False, True]}}, False),
        ({"template": OPENS}, True),
        ({"template": "{{ .Prompt }}", "details": {"family": "gptoss"}}, "low"),
        ({"thinking": {"values": ["high", "medium", "low"]}}, "low"),
    ],
)
async def test_the_least_thinking_is_asked_for_and_the_answer_streams(
    server, chat_on, shown, think
):
    server.pages["/api/show"] = THINKING | shown
    server.answers.append(Answer(end="stall", thought="Hm." if think else ""))
    async with chat_on(server, timeout_seconds=5) as chat:
        tokens = chat.complete("Hi").stream()
        assert await anext(tokens) == "Hello"
        await tokens.aclose()
    assert server.questions[0]["think"] == think


async def test_vllm_tells_of_reasoning_without_an_opening_tag(openai_server, chat_on):
    openai_server.pages = {
        "/v1/models": {"data": [{"id": "scripted", "owned_by": "vllm"}]},
        "/tokenize": {"token_strs": ["<|im_start|>", "assistant", "Ċ", "<think>", "Ċ"]},
    }
    openai_server.answers.append(UNOPENED)
    async with chat_on(openai_server) as chat:
        assert (await take_turn(chat, "Hi"))[1] == "Paris."


@pytest.mark.parametrize(
    ("model", "first"),
    [
        ("Qwen3-4B-Thinking-2507", UNOPENED),
        ("scripted", Answer(("Okay", ", the", " user", " asks.", "</think>", "Paris."))),
        ("scripted", Answer(("analysis", "We answer.", "assistant", "final", "Paris."))),
    ],
    ids=["name", "first words", "gpt-oss without marks"],
)
async def test_a_server_that_tells_nothing_is_judged_by_signs(openai_server, chat_on, model, first):
    openai_server.answers += [first, UNOPENED]
    async with chat_on(openai_server, model=model) as chat:
        assert [(await take_turn(chat, "Hi"))[1] for _ in range(2)] == ["Paris.", "Paris."]


@pytest.mark.parametrize("model", ["scripted", "rethinker"])
async def test_a_plain_reply_does_not_end_the_check_of_first_words(openai_server, chat_on, model):
    reasoned = Answer(("Okay", ", the user asks. SECRET.\n", "</think>", "\n\nFour."))
    openai_server.answers += [Answer(("Four.",)), reasoned] * 2
    async with chat_on(openai_server, model=model) as chat:
        assert [(await take_turn(chat, "Hi"))[1] for _ in range(4)] == ["Four."] * 4


async def test_a_model_that_never_reasoned_has_no_word_held_on_ollama(server, chat_on):
    server.answers += [Answer(), Answer(("The",), end="stall")]
    async with chat_on(server, timeout_seconds=5) as chat:
        await take_turn(chat, "Hi")
        tokens = chat.complete("Hi").stream()
        assert await anext(tokens) == "The"
        await tokens.aclose()


async def test_a_wrong_suspicion_loses_nothing_and_ends(openai_server, chat_on):
    openai_server.answers += [Answer(), Answer(end="stall")]
    async with chat_on(openai_server, model="rethinker", timeout_seconds=5) as chat:
        assert (await take_turn(chat, "Hi"))[1] == "Hello there."
        tokens = chat.complete("Hi").stream()
        assert await anext(tokens) == "Hello"
        await tokens.aclose()


@pytest.mark.parametrize("thought", ["Hm.", ""], ids=["shown", "hidden"])
async def test_reasoning_does_not_use_up_the_reply(any_server, chat_on, thought):
    used_up = Answer((), thought=thought, reason="length")
    any_server.judge = lambda body: used_up if token_limit(body) == 300 else None
    async with chat_on(any_server) as chat:
        assert [(await take_turn(chat, "Hi"))[1] for _ in range(2)] == ["Hello there."] * 2
    assert [token_limit(body) > 3000 for body in any_server.questions] == [False, True, True]
    assert {token_limit(body) for body in any_server.warmups} == {1}


async def test_max_tokens_counts_the_answer_alone(server, chat_on):
    server.answers.append(Answer(("<think>", *"reasons", "</think>", *"abcdef")))
    async with chat_on(server, max_tokens=3) as chat:
        completion, text = await take_turn(chat, "Hi")
    assert (text, completion.truncated) == ("abc", True)


@pytest.mark.parametrize(
    "endless",
    [Answer((), thought="Hm."), Answer(("<think>", "Hm.")), Answer(())],
    ids=["field", "inline", "empty events"],
)
@pytest.mark.timeout(20)
async def test_endless_reasoning_is_timed_out(any_server, chat_on, endless):
    any_server.answers.append(replace(endless, end="endless"))
    async with chat_on(any_server, timeout_seconds=0.1) as chat:
        with pytest.raises(VoicedError, match=r"reasoned for 0\.4 seconds"):
            await take_turn(chat, "Hi")


async def test_split_surrogates_are_joined_and_lone_ones_dropped(any_server, chat_on):
    any_server.answers.append(Answer(("Hi \ud83d", "\ude00", " \ud83dyou\udc00.", "\ud83d")))
    async with chat_on(any_server) as chat:
        assert (await take_turn(chat, "Hi"))[1] == "Hi 😀 you."
        await take_turn(chat, "Again")
    assert contents(any_server.questions[-1])[2] == "Hi 😀 you."
