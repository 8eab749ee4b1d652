import json
import os
import shutil
from contextlib import ExitStack
from dataclasses import replace

import pytest

from tests.support.llm_servers import (
    SMALL_MODEL,
    TOOL_MODEL,
    TOOL_TEMPLATE,
    RealOllama,
    route_of,
    schema,
    take_turn,
    warmed,
)
from voiced import models
from voiced.errors import UsageError
from voiced.llm.context.history import Exchange

pytestmark = pytest.mark.slow

WEATHER = schema("get_temperature", "Gives the temperature in a city.", city="string")
BRIEF = {"temperature": 0, "context_tokens": 1024, "snapshots_mb": 0, "tools": [WEATHER]}


@pytest.mark.skipif(
    not os.environ.get("TEST_LARGE_MODEL"), reason="set TEST_LARGE_MODEL=1; it downloads 3.4 GB"
)
@pytest.mark.parametrize("backend", ["embedded", "ollama"])
async def test_a_real_model_calls_a_tool_and_uses_its_result(chat_on, tmp_path, backend):
    calls = []

    async def run(call):
        calls.append((call.name, call.arguments))
        return "23 degrees"

    with ExitStack() as stack:
        where = {"backend": "embedded", "model": TOOL_MODEL}
        if backend == "ollama":
            ollama = stack.enter_context(RealOllama(tmp_path, TOOL_MODEL, TOOL_TEMPLATE))
            where = {"url": ollama.url, "model": ollama.model}
        async with chat_on(**where, **BRIEF, max_tokens=60) as chat:
            _, text = await take_turn(chat, "What is the temperature in Oslo?", run)
    assert calls == [("get_temperature", {"city": "Oslo"})], text
    assert "23" in text


async def test_the_embedded_server_tells_what_its_model_lacks(chat_on, caplog):
    async with chat_on(backend="embedded", model=SMALL_MODEL, **BRIEF, max_tokens=4) as chat:
        assert not chat.can_call_tools()
        reply, _ = await take_turn(chat, "Who wrote Hamlet?")
    assert reply.cache == "hit"
    assert caplog.text.count("cannot call tools") == 1


@pytest.fixture
def model(tmp_path):
    """Under its big sibling's name, the small model gets the template that has tools."""
    return shutil.copy(models.chat_file(SMALL_MODEL), tmp_path / "SmolLM2-1.7B-Instruct.gguf")


async def test_a_required_call_is_well_formed_even_from_a_model_that_knows_none(chat_on, model):
    lamp = schema("set_lamp")
    lamp["function"]["parameters"] = {
        "$defs": {"State": {"enum": ["on", "off"]}},
        "type": "object",
        "properties": {"state": {"$ref": "#/$defs/State"}},
        "required": ["state"],
    }
    async with chat_on(**BRIEF | {"model": str(model), "tools": [lamp]}) as chat:
        window = route_of(chat).window
        *start, question = window.prompt(Exchange("Tell me a story."))
        prompt = (*start, replace(question, requires_call=True))
        call, *_, end = [item async for item in window.client.answer(prompt, 60)]
    assert call.name == "set_lamp"
    assert json.loads(call.arguments) in ({"state": "on"}, {"state": "off"})
    assert end.cache.outcome == "hit"


async def test_each_prefix_keeps_a_slot_and_a_snapshot(chat_on, model, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    settings = BRIEF | {"model": str(model), "max_tokens": 4, "snapshots_mb": 99}
    async with chat_on(**settings, daemon=True, profiles={"plain": {"tools": []}}) as chat:
        await warmed(chat, "plain")
        for profile in ("plain", None, "plain", None):
            await warmed(chat, profile)
            reply, _ = await take_turn(chat, "Who wrote Hamlet?", profile=profile)
            assert reply.fresh_tokens <= 16
        with pytest.raises(UsageError, match="cannot see images"):
            await take_turn(chat, "What is this?", images=[b"\xff\xd8"])
    assert len(list(tmp_path.glob("voiced/snapshots/*.kv"))) == 2
