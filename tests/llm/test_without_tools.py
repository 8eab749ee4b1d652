import pytest

from tests.support.llm_servers import Answer, contents, schema, take_turn, warmed
from voiced.config.sections.llm import SYSTEM_PROMPT, SYSTEM_PROMPT_WITH_TOOLS
from voiced.errors import VoicedError

ADD = schema("add", a="integer", b="integer")
SKILLS = [schema(f"voiced_{n}", "Does a thing. " * 20, request="string") for n in range(8)]
REFUSALS = [
    (400, "registry.ollama.ai/library/gemma3 does not support tools"),
    (400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
    (400, "Function calling is not enabled for models/gemma-3-27b-it"),
    (404, "No endpoints found that support tool use."),
    (500, "tools param requires --jinja flag"),
]


@pytest.mark.parametrize(("tools", "warnings"), [([ADD, *SKILLS], 1), (SKILLS, 0)])
async def test_a_model_without_tools_gets_none(server, chat_on, caplog, events, tools, warnings):
    server.capabilities.remove("tools")
    async with chat_on(server, tools=tools, daemon=True) as chat:
        assert not chat.can_call_tools()
        for _ in range(2):
            await warmed(chat)
            reply, text = await take_turn(chat, "Hi")
            assert (text, reply.cache) == ("Hello there.", "hit")
    assert not any("tools" in body for body in server.bodies)
    assert contents(server.questions[0])[0] == SYSTEM_PROMPT
    assert (caplog.text.count("cannot call tools"), events) == (warnings, [])


@pytest.mark.parametrize("metered", [False, True])
@pytest.mark.parametrize(("status", "error"), REFUSALS)
async def test_a_refusal_of_tools_costs_one_request(
    openai_server, chat_on, caplog, events, metered, status, error
):
    openai_server.judge = lambda body: "tools" in body and Answer(status=status, error=error)
    async with chat_on(openai_server, tools=[ADD], metered=metered) as chat:
        for _ in range(2):
            assert (await take_turn(chat, "Hi"))[1] == "Hello there."
        assert not chat.can_call_tools()
    assert sum("tools" in body for body in openai_server.bodies) == 1
    assert (caplog.text.count("cannot call tools"), events) == (1, [])


async def test_calls_in_the_history_are_left_out_for_a_model_without_tools(server, chat_on):
    async def three(call):
        return "3"

    server.answers += [Answer(("Wait.",), calls=(("add", {"a": 1, "b": 2}),)), Answer(("Three.",))]
    async with chat_on(server, tools=[ADD], daemon=True) as chat:
        assert chat.can_call_tools()
        await take_turn(chat, "Add", three)
    server.capabilities.remove("tools")
    async with chat_on(server, tools=[ADD], daemon=True) as chat:
        await take_turn(chat, "Thanks")
    assert contents(server.questions[-1])[1:] == ["Add", "Wait. Three.", "Thanks"]


async def test_a_call_from_a_model_without_tools_is_an_error(server, chat_on):
    server.capabilities.remove("tools")
    server.answers.append(Answer(('<tool_call>{"name": "add"}</tool_call>',)))
    async with chat_on(server, tools=[ADD]) as chat:
        with pytest.raises(VoicedError, match="has none; nothing was done"):
            await take_turn(chat, "Add")


async def test_skills_give_way_in_a_small_context(server, chat_on):
    server.context = 1024
    async with chat_on(server, tools=[ADD, *SKILLS]) as chat:
        await take_turn(chat, "Hi")
    assert all(body["tools"] == [ADD] for body in server.questions + server.warmups)


@pytest.mark.parametrize(
    ("settings", "sent"),
    [({}, SYSTEM_PROMPT_WITH_TOOLS), ({"system_prompt": "Be a pirate."}, "Be a pirate.")],
)
async def test_only_the_default_system_prompt_changes_with_tools(server, chat_on, settings, sent):
    async with chat_on(server, tools=[ADD], **settings) as chat:
        await take_turn(chat, "Hi")
    assert contents(server.questions[0])[0] == sent
