import json

import pytest

from tests.support.llm_servers import ScriptedServer, closed_url, take_turn
from voiced.cli.dispatch import dispatch
from voiced.errors import VoicedError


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


def test_only_a_question_for_the_model_fails(cause, capsys, caplog):
    assert dispatch(["ask", "--silent", "--no-stdin", "--json", "What time is it?"]) == 0
    done = capsys.readouterr()
    assert any(map(str.isdigit, json.loads(done.out)["reply"]))
    assert done.err == ""
    assert {record.name for record in caplog.records} <= {"voiced.skills.classifier.loading"}
    assert dispatch(["ask", "--silent", "--no-stdin", "Who wrote Hamlet?"]) == 1
    failed = capsys.readouterr()
    assert (failed.err.count("\n"), cause in failed.err) == (1, True)


async def test_a_server_that_comes_later_is_used(chat_on, events):
    server = ScriptedServer()
    async with chat_on(server) as chat:
        with pytest.raises(VoicedError, match="No language model server answers"):
            await take_turn(chat, "Hi")
        async with server:
            assert (await take_turn(chat, "Hi"))[1] == "Hello there."
    assert events == []
