import json

import pytest

from tests.support.llm_servers import (
    Answer,
    contents,
    rendered,
    schema,
    take_turn,
    text_of,
    until,
    warmed,
)
from voiced.errors import UsageError, VoicedError
from voiced.llm.completion import GAVE_UP
from voiced.llm.context.tool_round import NO_MORE, NOT_RUN

ADD = schema("add", a="integer", b="integer")
SUMS = (("add", {"a": 1, "b": 2}), ("add", {"a": 3, "b": 4}))
MANY = [schema(f"set_{number}", "Sets a thing. " * 20, level="integer") for number in range(20)]


async def add(call):
    return str(call.arguments["a"] + call.arguments["b"])


async def test_calls_and_results_extend_the_prompt(any_server, chat_on):
    any_server.answers += [Answer(("One moment.",), calls=SUMS), Answer(("3 and 7.",))]
    async with chat_on(any_server, tools=[ADD]) as chat:
        reply, text = await take_turn(chat, "Add", add)
        assert text == chat.last_reply == "One moment. 3 and 7."
        after, _ = await take_turn(chat, "Thanks")
    assert (reply.used_tools, after.used_tools, after.cache) == (True, False, "hit")
    first, second, third = any_server.questions
    assert rendered(third).startswith(rendered(second))
    assert rendered(second).startswith(rendered(first))
    assert contents(third)[1:] == ["Add", "One moment.", "3", "7", "3 and 7.", "Thanks"]
    asked, *results = third["messages"][2:5]
    assert [call["id"] for call in asked["tool_calls"]] == [r["tool_call_id"] for r in results]
    arguments = asked["tool_calls"][1]["function"]["arguments"]
    assert arguments == (SUMS[1][1] if any_server.dialect == "ollama" else json.dumps(SUMS[1][1]))
    assert all(body["tools"] == [ADD] for body in any_server.questions + any_server.warmups)


@pytest.mark.parametrize("arguments", ['{"a": 1, "b', "[1, 2]", '{"a": NaN}'])
async def test_malformed_arguments_go_back_to_the_model(any_server, chat_on, arguments):
    any_server.answers += [Answer((), calls=(("add", arguments),)), Answer((), calls=SUMS[:1])]
    async with chat_on(any_server, tools=[ADD]) as chat:
        await take_turn(chat, "Add", add)
    *_, broken, complaint, _, result = any_server.questions[-1]["messages"]
    assert broken["tool_calls"][0]["function"]["arguments"] in ({}, "{}")
    assert complaint["content"] == f"Not run: the arguments are no JSON object: {arguments}"
    assert result["content"] == "3"


async def test_a_model_that_keeps_calling_is_stopped(server, chat_on):
    server.answers += [Answer((), calls=SUMS[:1])] * 9
    async with chat_on(server, tools=[ADD]) as chat:
        _, text = await take_turn(chat, "Add", add)
    assert text == GAVE_UP
    assert len(server.questions) == 5
    assert contents(server.questions[-1])[3::2] == ["3", "3", "3", "3" + NO_MORE]


async def test_a_stream_that_breaks_off_hands_out_no_call(any_server, chat_on):
    any_server.answers.append(Answer((), calls=SUMS, end="cut"))
    async with chat_on(any_server, tools=[ADD]) as chat:
        assert await text_of(chat.complete("Add")) == "Hello there."


async def test_a_retry_does_not_run_a_tool_again(server, chat_on):
    server.answers += [Answer((), calls=SUMS[:1]), Answer((), end="cut"), Answer(())]
    async with chat_on(server, tools=[ADD]) as chat:
        with pytest.raises(VoicedError, match="said nothing after its tool calls"):
            await take_turn(chat, "Add", add)
    assert server.questions[1] == server.questions[2]


async def test_an_interrupted_turn_keeps_each_calls_last_result(server, chat_on):
    server.answers.append(Answer(("One moment. ",), calls=SUMS))
    async with chat_on(server, tools=[ADD]) as chat:
        with chat.complete("Add") as completion:
            assert [token async for token in completion.stream()] == ["One moment. "]
            for result in ("Running", "3"):
                completion.set_result(completion.tool_calls[0].id, result)
        completion.record("One", interrupted=True)
        await take_turn(chat, "Well?")
    sent = contents(server.questions[-1])
    assert sent[2:] == ["One moment.", "3", NOT_RUN, "...", "[I interrupted you]\nWell?"]
    assert [m["role"] for m in server.questions[-1]["messages"][-3:]] == [
        "tool",
        "assistant",
        "user",
    ]


async def test_calls_have_ids_of_their_own_where_the_server_repeats_one(any_server, chat_on):
    any_server.answers += [Answer((), calls=SUMS)] * 2
    ids = set()

    async def note(call):
        ids.add(call.id)
        return "Done."

    async with chat_on(any_server, tools=[ADD]) as chat:
        await take_turn(chat, "Add", note)
    assert len(ids) == 4


async def test_schemas_count_toward_the_prefix(server, chat_on):
    server.context = 2048
    with pytest.raises(UsageError, match=r"tools: 2\d{3}; there is room"):
        async with chat_on(server, tools=MANY):
            pass


async def test_schemas_are_read_again_in_slices(server, chat_on):
    async with chat_on(server, tools=MANY, daemon=True) as chat:
        server.evict()
        server.fresh.clear()
        await until(lambda: server.loaded)
        await warmed(chat)
        assert sum(server.fresh) > 2000
        assert max(server.fresh) < 200
        assert (await take_turn(chat, "Hi"))[0].cache == "hit"


def piece(arguments, name=None, **fields):
    function = {"arguments": arguments} | ({"name": name} if name else {})
    return {"tool_calls": [{"function": function, **fields}]}


ONE, TWO = '{"a": 1, "b": 2}', '{"a": 3, "b": 4}'
FRAGMENTS = {
    "one index": [piece(ONE, "add", index=0, id="x"), piece(TWO, "add", index=0, id="y")],
    "one index, in pieces": [
        *(piece("", "add", index=0, id="x"), piece(ONE, index=0)),
        *(piece(TWO[:4], "add", index=0, id="y"), piece(TWO[4:], index=0)),
    ],
    "one index, no ids": [piece(ONE, "add", index=0, id=""), piece(TWO, "add", index=0, id="")],
    "no index": [piece(ONE[:4], "add", id="x"), piece(ONE[4:]), piece(TWO, "add", id="y")],
    "repeated names": [
        *(piece(ONE[:4], "add", index=0, id="x"), piece(ONE[4:], "add", index=0, id="x")),
        *(piece("", "add", index=0, id="x"), piece(TWO, "add", index=1, id="y")),
    ],
}


@pytest.mark.parametrize("shape", FRAGMENTS)
async def test_two_calls_stay_two_however_they_are_numbered(openai_server, chat_on, shape):
    openai_server.answers.append(Answer((), deltas=FRAGMENTS[shape]))
    async with chat_on(openai_server, tools=[ADD]) as chat:
        await take_turn(chat, "Add", add)
    assert contents(openai_server.questions[-1])[3:] == ["3", "7"]


SIGNATURE = {"google": {"thought_signature": "c2lnbmVk"}}
BLOCK = {"type": "reasoning.text", "index": 0}
SIGNED = Answer(
    (),
    deltas=(
        {"reasoning_content": "Add ", "reasoning_details": [BLOCK | {"text": "Add "}]},
        {"reasoning_content": "them.", "reasoning_details": [BLOCK | {"text": "them."}]},
        {"reasoning_details": [BLOCK | {"signature": "c2ln"}]},
        piece(ONE, "add", index=0, id="x", extra_content=SIGNATURE),
    ),
)


async def test_a_calls_reasoning_goes_back_to_its_model_and_to_no_other(openai_server, chat_on):
    openai_server.answers.append(SIGNED)
    async with chat_on(openai_server, tools=[ADD], daemon=True) as chat:
        await take_turn(chat, "Add", add)
    for model in ("scripted", "another"):
        async with chat_on(openai_server, tools=[ADD], daemon=True, model=model) as chat:
            await take_turn(chat, "Thanks")
    _, same_turn, after_restart, elsewhere = (b["messages"] for b in openai_server.questions)
    for asked in (same_turn[2], after_restart[2]):
        assert asked["tool_calls"][0]["extra_content"] == SIGNATURE
        assert asked["reasoning_content"] == "Add them."
        assert asked["reasoning_details"] == [BLOCK | {"text": "Add them.", "signature": "c2ln"}]
    assert after_restart[4]["reasoning_content"] == ""
    assert elsewhere[2].keys() == {"role", "content", "tool_calls"}
    assert elsewhere[2]["tool_calls"][0].keys() == {"id", "type", "function"}


async def test_a_lone_surrogate_in_a_call_breaks_nothing(openai_server, chat_on):
    odd = piece('{"a": "\ud83d"}', "add\ud83d", index=0, id="x\ud83d")
    openai_server.answers.append(Answer((), deltas=(odd,), thought="\udc00"))

    async def name_of(call):
        return call.name

    async with chat_on(openai_server, tools=[ADD]) as chat:
        assert (await take_turn(chat, "Add", name_of))[1] == "Hello there."
    assert contents(openai_server.questions[-1])[-1] == "add?"
