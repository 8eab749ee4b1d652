import json
import random

import pytest

from tests.support.llm_servers import Answer, contents, schema, take_turn, text_of
from voiced.llm.base import LLM
from voiced.llm.providers.backend import Backend
from voiced.llm.text_calls.filter import TextCallFilter

TOOLS = [
    schema("find_note", words="string"),
    schema("add", a="integer", b="integer"),
    schema("timer"),
]
FIND = ("find_note", {"words": "a) b}"})
ADD = ("add", {"a": 1, "b": 2})
WORDS = '{"words": "a) b}"}'
JSON = f'{{"name": "find_note", "arguments": {WORDS}}}'
SUM = '{"name": "add", "arguments": {"a": 1, "b": 2}}'
CALLS = {
    JSON: [FIND],
    f"[{JSON}, {SUM}]": [FIND, ADD],
    f"{JSON}\n{SUM}": [FIND, ADD],
    f"<tool_call>\n{JSON}\n</tool_call>\n<tool_call>\n{SUM}\n</tool_call>": [FIND, ADD],
    f"<tool_call>[{JSON}]</tool_call><tool_response>{SUM}</tool_response> Found it.": [FIND],
    f"<tool_call>\n{{{JSON}}}\n</tool_call>": [FIND],
    f"```json\n[\n  {JSON}\n]\n```\nI have found it.": [FIND],
    f"`{JSON}`": [FIND],
    f"<tool_response><tool_call>[{JSON}]</tool_call>": [FIND],
    f"<tools>\n{JSON}\n</tools>": [FIND],
    f"[TOOL_CALLS][{JSON}]": [FIND],
    f"[TOOL_CALLS]find_note[ARGS]{WORDS}": [FIND],
    f'<|python_tag|>{{"type": "function", "name": "find_note", "parameters": {WORDS}}}': [FIND],
    f'{{"arguments": {WORDS}, "name": "find_note"}}': [FIND],
    f'{{"tool_calls": [{{"id": "1", "function": {JSON}}}]}}': [FIND],
    f'{{"name": "find_note", "arguments": {json.dumps(WORDS)}}}': [FIND],
    f'{{"find_note": {WORDS}}}': [FIND],
    '{"tool": "add", "a": 1, "b": 2}': [ADD],
    "{'name': 'add', 'arguments': {'a': 1, 'b': 2}}": [ADD],
    '{"name": "launch", "arguments": {}}': [("launch", {})],
    f"<function=find_note>{WORDS}</function>": [FIND],
    "<function=add>\n<parameter=a>\n1\n</parameter><parameter=b>2</parameter></function>": [ADD],
    "add(a=1, b=2)": [ADD],
    'find_note("a) b}") found nothing.': [FIND],
    f"find_note({WORDS})": [FIND],
    f"find_note {WORDS}": [FIND],
    "[functions.add(a=1, b=2), timer()]": [ADD, ("timer", {})],
    "```tool_code\nprint(default_api.add(a=1, b=2))\n```": [ADD],
}
BROKEN = [
    JSON[:-3],
    "<tool_call>",
    "<tool_response>The lamp is on.</tool_response>",
    "<tool_call>[]</tool_call>",
    '<tool_call>{"colour": "red"}</tool_call>',
    '{"name": "find_note", "arguments": {"words": "timer()',
    json.dumps(TOOLS[0]),
    "add(1, 2)",
    "add(a=1 + 1, b=__import__('os').getpid())",
    "find_note(the dentist's number)",
    "add(a={1}, b=2)",
    "add(" + "[" * 5000 + "]" * 5000 + ")",
]
ORDINARY = [
    "I can add two numbers (such as 1 and 2), and set your timer(s).",
    'The record is {"name": "Ann", "age": 3}, or [{"a": {"b": 1}}].',
    "A set is written {1, 2}, and a < b [1]. Don't readd(it).",
    "Models write `<tool_call>` first. The <tool_call> tag opens a call.",
    "```python\ndef add(a, b):\n    return a + b\nprint(add(1, 2))\n```\nThat is all.",
    '{"text": "' + "long " * 200,
    "Use add",
    "你好，我可以帮你。",
]


def read(tokens, tools=TOOLS):
    written = TextCallFilter(tuple(map(json.dumps, tools)))
    text = "".join(map(written.feed, tokens)) + written.flush()
    return text, written.calls()


def splits(text):
    chance = random.Random(text)
    cuts = sorted(chance.randrange(len(text)) for _ in range(len(text) // 4))
    return [text], text, [text[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]


@pytest.mark.parametrize("prose", ["", "Let me look. ", "好的"])
@pytest.mark.parametrize("written", CALLS)
def test_a_call_is_taken_out_however_it_is_split(prose, written):
    for tokens in splits(prose + written):
        text, calls = read(tokens)
        assert text == prose
        assert [(call.name, json.loads(call.arguments)) for call in calls] == CALLS[written]


@pytest.mark.parametrize("written", BROKEN, ids=lambda text: text[:40])
def test_a_broken_call_is_neither_shown_nor_fit_to_run(written):
    for tokens in splits(written):
        text, [call] = read(tokens)
        assert text == ""
        with pytest.raises(json.JSONDecodeError):
            json.loads(call.arguments)


@pytest.mark.parametrize("text", ORDINARY, ids=lambda text: text[:40])
def test_other_text_passes_whole(text):
    for tokens in splits(text):
        assert read(tokens) == (text, [])


def test_ordinary_words_are_not_held():
    written = TextCallFilter(tuple(map(json.dumps, TOOLS)))
    tokens = ["Add", " salt", " first", ",", " then", " wait", " (", "briefly", ").", "你好"]
    assert list(map(written.feed, tokens)) == tokens


def test_without_tools_only_a_tag_makes_a_call():
    assert read([JSON], tools=[]) == (JSON, [])
    assert read([f"<tool_call>{JSON}"], tools=[])[0] == ""


async def add(call):
    return str(call.arguments["a"] + call.arguments["b"])


async def test_a_written_call_runs_and_is_stored_as_a_native_one(any_server, chat_on):
    any_server.answers += [Answer(("Sure. ", SUM[:9], SUM[9:], " It is 5.")), Answer(("Three.",))]
    async with chat_on(any_server, tools=TOOLS) as chat:
        assert (await take_turn(chat, "Add", add))[1] == "Sure. Three."
    last = any_server.questions[-1]
    assert contents(last)[2:] == ["Sure.", "3"]
    assert last["messages"][2]["tool_calls"][0]["function"]["name"] == "add"


async def test_a_written_call_runs_on_a_programs_own_model(chat_on):
    class Writer(LLM):
        async def stream(self, messages, max_tokens):
            yield messages[-1].content if messages[-1].result_of else "add(a=1, b=2)"

    async with chat_on(llm=Writer(), tools=TOOLS) as chat:
        assert (await take_turn(chat, "Add", add))[1] == "3"


async def test_a_broken_call_goes_back_to_the_model(server, chat_on):
    server.answers.append(Answer((SUM[:-4],), reason="length"))
    async with chat_on(server, tools=TOOLS) as chat:
        assert (await take_turn(chat, "Add"))[1] == "Hello there."
    assert contents(server.questions[-1])[-1].startswith("Not run: ")


async def test_a_written_call_in_a_stream_that_breaks_off_is_not_run(server, chat_on):
    server.answers.append(Answer((SUM,), end="cut"))
    async with chat_on(server, tools=TOOLS) as chat:
        assert await text_of(chat.complete("Add")) == "Hello there."


@pytest.mark.parametrize("answer", [Answer((SUM,), calls=(ADD,)), Answer((SUM, SUM))])
async def test_a_call_that_is_repeated_in_text_runs_once(server, chat_on, answer):
    server.answers.append(answer)
    async with chat_on(server, tools=TOOLS) as chat:
        await take_turn(chat, "Add", add)
    assert contents(server.questions[-1])[3:] == ["3"]


@pytest.mark.parametrize(
    ("second", "result"), [(Answer(("Sure. ",), calls=(ADD,)), "3"), (Answer(()), "Not run: ")]
)
async def test_a_server_with_a_grammar_is_asked_again(server, chat_on, monkeypatch, second, result):
    monkeypatch.setattr(Backend, "can_require_call", True)
    server.answers += [Answer(("Sure. ", '{"name": "add"'), end="stall"), second]
    async with chat_on(server, tools=TOOLS) as chat:
        assert (await take_turn(chat, "Add", add))[1] == "Sure. Hello there."
    assert contents(server.questions[-1])[-1].startswith(result)
