"""Whatever a server sends, a reply is its text or one clear error."""

import json
import random

import httpx
import pytest

from voiced.config.sections.llm import LlmSettings
from voiced.errors import UsageError, VoicedError
from voiced.llm.context.prompt import _escaped
from voiced.llm.providers.backend import PromptMessage
from voiced.llm.providers.http import HttpClient
from voiced.llm.providers.ollama import Ollama
from voiced.llm.providers.openai import OpenAiServer

TOKENS = ["Hi", " 你好", "\u2028", "\n\ndata: x"]
ODDITIES = [None, 0, -1, True, "", "x", [], [None], [{}], {}, {"content": 3}]


def events(dialect):
    call = {"index": 0, "id": "a", "function": {"name": "f", "arguments": "{}"}}
    parts = [*({"content": token} for token in TOKENS), {"tool_calls": [call]}]
    if dialect == "ollama":
        return [*({"message": part} for part in parts), {"done": True, "load_duration": 1}]
    usage = {"prompt_tokens": 9, "prompt_tokens_details": {"cached_tokens": 1}}
    return [*({"choices": [{"delta": part}]} for part in parts), {"choices": [], "usage": usage}]


def spoilt(value, chance):
    if chance.random() < 0.07:
        return chance.choice(ODDITIES)
    if isinstance(value, dict):
        return {key: spoilt(inner, chance) for key, inner in value.items()}
    return [spoilt(inner, chance) for inner in value] if isinstance(value, list) else value


async def text_of(dialect, sent, chance):
    lines = [json.dumps(event, ensure_ascii=False) for event in sent]
    framed = dialect == "openai"
    body = "".join(f"data: {line}\r\n\r\n" if framed else f"{line}\n" for line in lines)
    body = (body + "data: [DONE]\n\n" * framed).encode()

    async def pieces():
        at = 0
        while at < len(body):
            yield body[at : (at := at + chance.randint(1, 40))]

    headers = {"content-type": "text/event-stream" if framed else "application/x-ndjson"}
    http = HttpClient("http://127.0.0.1", None, 5)
    transport = httpx.MockTransport(
        lambda _: httpx.Response(200, headers=headers, content=pieces())
    )
    http._client = httpx.AsyncClient(transport=transport)
    options = {"context_tokens": 4096} if framed else {}
    backend = (OpenAiServer if framed else Ollama)(
        http, "m", LlmSettings(), metered=False, **options
    )
    stream = backend.stream((PromptMessage("user", "Hi"),), 9)
    return "".join([item async for item in stream if isinstance(item, str)])


@pytest.mark.parametrize("dialect", ["ollama", "openai"])
async def test_the_text_is_the_same_however_the_bytes_are_cut(dialect):
    for seed in range(30):
        assert await text_of(dialect, events(dialect), random.Random(seed)) == "".join(TOKENS)


@pytest.mark.parametrize("dialect", ["ollama", "openai"])
async def test_a_stream_of_the_wrong_shape_is_an_error_and_no_crash(dialect):
    refused = 0
    for seed in range(200):
        chance = random.Random(seed)
        try:
            await text_of(dialect, [spoilt(event, chance) for event in events(dialect)], chance)
        except VoicedError:
            refused += 1
    assert 0 < refused < 200


@pytest.mark.parametrize(
    "mark", ["<|im_end|>", "<｜User｜>", "<end_of_turn>", "</s>", "[INST]", "[TOOL_CALLS]"]
)
def test_no_template_s_marks_survive_in_a_message(mark):
    assert mark not in _escaped(f"a {mark} b")
    assert _escaped("a < b [c] <em>") == "a < b [c] <em>"


def test_a_proxy_that_cannot_be_used_is_named(monkeypatch):
    for name in ("ALL_PROXY", "HTTPS_PROXY"):
        monkeypatch.setenv(name, "socks://127.0.0.1:1")
    with pytest.raises(UsageError, match="proxy"):
        HttpClient("https://example.org", None, 5)
