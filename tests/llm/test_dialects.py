"""Requests as each server wants them. The cloud's are loopback stand-ins with its refusals."""

import re
from itertools import pairwise

import pytest
from pydantic import ValidationError

from tests.support.llm_servers import Answer, schema, take_turn, token_limit
from voiced.config import loading
from voiced.config.sections.llm import LlmSettings
from voiced.errors import UsageError, VoicedError
from voiced.llm.providers import dialects

CALL = Answer((), calls=(("note", {}),))
OPENAI = "api.openai.com"
GEMINI = "generativelanguage.googleapis.com"


def refusal(message, status=400):
    return Answer(status=status, error={"message": message})


def reasoning(body):
    """A model that spends a thousand tokens before its answer, and shows none of them."""
    return Answer((), reason="length") if token_limit(body) < 1000 else None


def openai(*efforts):
    def judge(body):
        effort = body.get("reasoning_effort", "medium" if efforts else None)
        if "max_tokens" in body:
            return refusal("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
        if efforts and "temperature" in body:
            return refusal("Unsupported value: 'temperature' does not support 0.7 with this model.")
        if effort and effort not in efforts:
            return refusal(f"Unsupported value: 'reasoning_effort' does not support '{effort}'.")
        if "none" in efforts and effort != "none" and "tools" in body:
            return refusal("Function tools with reasoning_effort are not supported.")
        return reasoning(body) if effort not in (None, "none") else None

    return judge


def anthropic(*, can_disable):
    def judge(body):
        if "temperature" in body:
            return refusal("`temperature` is deprecated for this model.")
        if body.get("thinking") != {"type": "disabled"}:
            return reasoning(body)
        return None if can_disable else refusal('"thinking.type.disabled" is not supported.')

    return judge


def with_efforts(*efforts, complaint):
    def judge(body):
        effort = body.get("reasoning_effort")
        if effort and effort not in efforts:
            return refusal(complaint)
        return reasoning(body) if efforts and effort != "none" else None

    return judge


def deepseek(body):
    if body.get("thinking") == {"type": "disabled"}:
        return None
    if any("tool_calls" in m and "reasoning_content" not in m for m in body["messages"]):
        return refusal("The reasoning_content in the thinking mode must be passed back to the API.")
    return reasoning(body)


def mistral(body):
    messages = body["messages"]
    if extra := body.keys() - {"model", "messages", "stream", "tools", "max_tokens", "temperature"}:
        return refusal(f"Extra inputs are not permitted: {extra}", 422)
    if ("tool", "user") in pairwise(message["role"] for message in messages):
        return refusal("Unexpected role 'user' after role 'tool'")
    ids = (message["tool_call_id"] for message in messages if message["role"] == "tool")
    if not all(re.fullmatch(r"[A-Za-z0-9]{9}", each) for each in ids):
        return refusal("Tool call id must be a-z, A-Z, 0-9, with a length of 9.")
    return None


def openrouter(*, mandatory):
    def judge(body):
        if body.get("reasoning") != {"enabled": False}:
            return reasoning(body)
        return refusal("Reasoning is mandatory for this endpoint.") if mandatory else None

    return judge


BUDGET = "Budget 0 is invalid. This model only works in thinking mode."
INVALID = "Request contains an invalid argument."
EFFORT = "`reasoning_effort` is not supported with this model"
# The host, how it answers, the requests that it refuses at first, and whether the model reasons.
MODELS = {
    "OpenAI, can stop reasoning": (OPENAI, openai("none", "low", "medium"), 0, False),
    "OpenAI, minimal": (OPENAI, openai("minimal", "low", "medium"), 1, True),
    "OpenAI, low": (OPENAI, openai("low", "medium"), 2, True),
    "OpenAI, plain": (OPENAI, openai(), 3, False),
    "Anthropic": ("api.anthropic.com", anthropic(can_disable=True), 0, False),
    "Anthropic, always": ("api.anthropic.com", anthropic(can_disable=False), 1, True),
    "Gemini": (GEMINI, with_efforts("none", "low", complaint=BUDGET), 0, False),
    "Gemini, minimal": (GEMINI, with_efforts("minimal", "low", complaint=BUDGET), 1, True),
    "Gemini, low": (GEMINI, with_efforts("low", complaint=INVALID), 2, True),
    "DeepSeek": ("api.deepseek.com", deepseek, 0, False),
    "Mistral": ("api.mistral.ai", mistral, 0, False),
    "Groq, Qwen": ("api.groq.com", with_efforts("none", complaint=EFFORT), 0, False),
    "Groq, gpt-oss": ("api.groq.com", with_efforts("low", complaint=EFFORT), 1, True),
    "Groq, plain": ("api.groq.com", with_efforts(complaint=EFFORT), 2, False),
    "OpenRouter": ("openrouter.ai", openrouter(mandatory=False), 0, False),
    "OpenRouter, always": ("openrouter.ai", openrouter(mandatory=True), 1, True),
}


@pytest.fixture
def cloud(openai_server, monkeypatch):
    """Makes the loopback server count as a provider's host."""

    def stand_in(host, judge):
        monkeypatch.setitem(dialects.BY_HOST, "127.0.0.1", dialects.BY_HOST[host])
        openai_server.judge = judge
        return openai_server

    return stand_in


async def done(_):
    return "Done."


@pytest.mark.parametrize("model", MODELS)
async def test_the_defaults_work_in_the_cloud(cloud, chat_on, model):
    host, judge, refused, reasons = MODELS[model]
    server = cloud(host, judge)
    server.answers.append(CALL)
    async with chat_on(server, tools=[schema("note")], metered=True) as chat:
        assert (await take_turn(chat, "Note it", done))[1] == "Hello there."
        assert (await take_turn(chat, "Thanks"))[1] == "Hello there."
    assert len(server.bodies) == refused + 3
    assert (token_limit(server.bodies[-1]) > 300) == reasons


@pytest.mark.parametrize("model", [name for name in MODELS if name != "Mistral"])
async def test_the_defaults_work_through_a_proxy_too(openai_server, chat_on, model):
    openai_server.judge = MODELS[model][1]
    async with chat_on(openai_server, metered=True) as chat:
        assert (await take_turn(chat, "Hi"))[1] == "Hello there."


async def test_a_server_that_refuses_stream_options_gets_none(openai_server, chat_on):
    openai_server.judge = mistral
    async with chat_on(openai_server) as chat:
        assert (await take_turn(chat, "Hi"))[1] == "Hello there."


def test_providers_are_known_by_their_hosts():
    assert dialects.dialect_at(f"https://eu.{OPENAI}") is dialects.BY_HOST[OPENAI]
    assert dialects.dialect_at(f"https://{GEMINI}/v1beta/openai") is dialects.BY_HOST[GEMINI]
    assert dialects.dialect_at("https://notopenrouter.ai/api") is dialects.GENERIC


async def test_mistral_goes_on_after_an_interrupted_call(cloud, chat_on):
    server = cloud("api.mistral.ai", mistral)
    server.answers.append(CALL)
    async with chat_on(server, tools=[schema("note")], metered=True) as chat:
        completion = chat.complete("Note it")
        assert not [token async for token in completion.stream()]
        completion.record("", interrupted=True)
        assert (await take_turn(chat, "Well?"))[1] == "Hello there."


async def test_the_user_may_turn_reasoning_on(cloud, chat_on):
    server = cloud("api.deepseek.com", deepseek)
    server.answers.append(CALL)
    extra = {"reasoning_effort": "high"}
    async with chat_on(server, tools=[schema("note")], metered=True, extra_body=extra) as chat:
        assert (await take_turn(chat, "Note it", done))[1] == "Hello there."
    assert [(b["reasoning_effort"], "thinking" in b) for b in server.bodies] == [
        ("high", False)
    ] * 2


async def test_another_fault_does_not_turn_reasoning_on(cloud, chat_on):
    server = cloud(GEMINI, lambda _: refusal(INVALID))
    async with chat_on(server, metered=True) as chat:
        with pytest.raises(VoicedError, match="invalid argument"):
            await take_turn(chat, "Hi")
        server.judge = lambda _: None
        await take_turn(chat, "Hi")
    assert server.bodies[-1]["reasoning_effort"] == "none"


async def test_a_temperature_that_was_set_is_sent(cloud, chat_on):
    server = cloud(OPENAI, openai())
    async with chat_on(server, metered=True, temperature=0.7) as chat:
        await take_turn(chat, "Hi")
        assert server.bodies[-1]["temperature"] == 0.7
        server.judge = openai("none")
        with pytest.raises(UsageError, match=r"remove llm\.temperature"):
            await take_turn(chat, "Hi")


async def test_vllm_with_a_mistral_tokenizer_gets_no_template_options(openai_server, chat_on):
    openai_server.pages["/v1/models"] = {"data": [{"id": "scripted", "owned_by": "vllm"}]}
    async with chat_on(openai_server) as chat:
        assert openai_server.bodies[0]["chat_template_kwargs"]["enable_thinking"] is False
    refused = refusal("chat_template is not supported for Mistral tokenizers.")
    openai_server.judge = lambda body: refused if "chat_template_kwargs" in body else None
    async with chat_on(openai_server) as chat:
        assert (await take_turn(chat, "Hi"))[1] == "Hello there."
    assert len(openai_server.questions) == 2


async def test_data_lines_without_data_are_skipped(openai_server, chat_on):
    openai_server.answers.append(Answer(deltas=(": ping", "")))
    async with chat_on(openai_server) as chat:
        assert (await take_turn(chat, "Hi"))[1] == "Hello there."


@pytest.mark.parametrize(
    ("version", "shift"), [("0.24.0", False), ("0.30.0", None), ("1.2.0", None), ("0.0.0", None)]
)
async def test_shift_is_not_sent_where_it_would_reload_the_model(server, chat_on, version, shift):
    server.pages["/api/version"] = {"version": version}
    async with chat_on(server) as chat:
        await take_turn(chat, "Hi")
    assert {(body.get("shift"), body["truncate"]) for body in server.bodies} == {(shift, False)}


async def test_extra_fields_are_merged_into_every_request(server, chat_on):
    async with chat_on(server, extra_body={"options": {"num_gpu": 0}, "think": "low"}) as chat:
        await take_turn(chat, "Hi")
    sent = {
        (b["think"], b["options"]["num_gpu"], b["options"]["temperature"]) for b in server.bodies
    }
    assert sent == {("low", 0, 0.7)}


def test_extra_fields_are_a_table_in_the_file(tmp_path):
    text = '[llm.extra_body]\ntop_p = 0.9\nprovider = { order = ["a"] }\n'
    settings = loading.parse(text, tmp_path / "config.toml")
    assert settings.llm.extra_body == {"top_p": 0.9, "provider": {"order": ["a"]}}


def test_extra_fields_in_variables_keep_their_types(monkeypatch):
    monkeypatch.setenv("VOICED_LLM__EXTRA_BODY__TOP_P", "0.9")
    monkeypatch.setenv("VOICED_LLM__EXTRA_BODY__REASONING_EFFORT", "low")
    assert loading.load().llm.extra_body == {"top_p": 0.9, "reasoning_effort": "low"}


@pytest.mark.parametrize(
    "extra", [{"stream": False}, {"options": {"num_predict": 9}}, {"top_p": float("nan")}]
)
def test_extra_fields_that_would_break_requests_are_refused(extra):
    with pytest.raises(ValidationError, match="extra_body"):
        LlmSettings(extra_body=extra)
