import asyncio
import json

import pytest

from tests.support.daemon import voiced
from tests.support.llm_servers import ScriptedServer, closed_url, take_turn
from voiced.config.sections.llm import LlmSettings
from voiced.errors import VoicedError
from voiced.llm.client import ModelClient


@pytest.fixture(params=["no server", "no download"])
def cause(request, monkeypatch, tmp_path):
    """Takes the model away, and gives words that the error must have."""
    with closed_url() as url:
        if request.param == "no server":
            monkeypatch.setenv("VOICED_LLM__URL", url)
            yield url
        else:
            monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
            monkeypatch.setenv("HF_HUB_OFFLINE", "1")
            yield "HF_HUB_OFFLINE"


@pytest.mark.slow
def test_only_a_question_for_the_model_fails(cause):
    done = voiced("ask", "--silent", "--json", "What time is it?")
    assert any(map(str.isdigit, json.loads(done.stdout)["reply"]))
    assert "voiced: " not in done.stderr
    failed = voiced("ask", "--silent", "Who wrote Hamlet?", check=False)
    [complaint] = (line for line in failed.stderr.splitlines() if line.startswith("voiced: "))
    assert (failed.returncode, cause in complaint) == (1, True)


async def test_the_daemons_chat_opens_without_its_model(chat_on, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    async with chat_on(backend="embedded", daemon=True) as chat:
        chat.record("Flip a coin", "Heads.", is_in_prompt=True)
        with pytest.raises(VoicedError, match="not stored yet"):
            await take_turn(chat, "Hi")
        assert chat.last_reply == "Heads."


async def test_a_server_that_comes_later_is_used(chat_on, events):
    server = ScriptedServer()
    async with chat_on(server) as chat:
        with pytest.raises(VoicedError, match="No language model server answers"):
            await take_turn(chat, "Hi")
        async with server:
            assert (await take_turn(chat, "Hi"))[1] == "Hello there."
    assert events == []


async def test_a_load_that_fails_after_its_caller_gave_up_is_not_logged(caplog):
    with closed_url() as url:
        client = ModelClient(LlmSettings(url=url))
        caller = asyncio.create_task(client.ready())
        await asyncio.sleep(0)
        caller.cancel()
        with pytest.raises(VoicedError, match="No language model server answers"):
            await client.ready()
        await client.aclose()
    assert (caller.cancelled(), caplog.messages) == (True, [])
