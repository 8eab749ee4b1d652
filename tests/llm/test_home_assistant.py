"""The recipe in docs/tools.md, as it is written there."""

import re
from pathlib import Path

import pytest

from tests.support.home_assistant import TOKEN, home_assistant
from tests.support.llm_servers import Answer, contents, take_turn
from voiced.config import load
from voiced.tools.toolbox import Toolbox

pytestmark = pytest.mark.slow

DOCS = Path(__file__).parents[2] / "docs" / "tools.md"


@pytest.fixture
def recipe(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def settings(url, token):
        blocks = re.findall(r"```toml\n(.*?)```", DOCS.read_text(), re.DOTALL)
        (text,) = (block for block in blocks if "/api/mcp" in block)
        file = tmp_path / "config.toml"
        file.write_text(
            text.replace("http://homeassistant.local:8123", url).replace("TOKEN", token)
        )
        return load(file).tools

    return settings


async def test_a_models_call_reaches_home_assistant(recipe, server, chat_on):
    server.answers.append(Answer((), calls=(("home_HassTurnOn", {"name": "desk lamp"}),)))
    with home_assistant() as (url, calls):
        async with Toolbox(recipe(url, TOKEN)) as tools:

            async def run(call):
                prepared = tools.prepare(call.name, call.arguments)
                assert not prepared.trusted
                return await prepared.run()

            assert tools.prepare("home_GetLiveContext", {}).trusted
            async with chat_on(server, tools=tools.schemas()) as chat:
                await take_turn(chat, "Turn on the desk lamp", run)
    assert [(c["name"], c["arguments"]) for c in calls] == [("HassTurnOn", {"name": "desk lamp"})]
    assert "action_done" in contents(server.questions[-1])[-1]


async def test_a_wrong_token_is_reported(recipe):
    with home_assistant() as (url, _):
        async with Toolbox(recipe(url, "wrong")) as tools:
            assert "check tools.servers.home" in tools.problems[0]
            assert tools.schemas() == []
