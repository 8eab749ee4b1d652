"""Persistent sessions of the Python API."""

import asyncio
import json

import pytest

from tests.support.llm_servers import ScriptedServer
from voiced import Engine, Session, Settings, VoicedError, paths, state_folder
from voiced.llm.context.history import ChatHistory, Exchange, HistoryFile
from voiced.skills.alerts.model import Timer
from voiced.skills.alerts.store import Alerts


@pytest.fixture
async def engine():
    async with ScriptedServer() as server, Engine(Settings(llm={"url": server.url})) as engine:
        yield engine


def typed(engine, **options):
    return Session(engine, audio_in=None, audio_out=None, **options)


async def test_one_session_at_a_time_has_the_stored_timers(engine):
    second = typed(engine, persistent=True, state_lock=state_folder.StateLock(patience_s=0))
    async with typed(engine, persistent=True) as first:
        await first.ask("Set a tea timer for 5 hours")
        with pytest.raises(VoicedError, match="Another voiced keeps"):
            await second.__aenter__()
        with pytest.raises(VoicedError, match="Another voiced keeps"):
            await second.reset()
    async with second:
        assert [timer.name for timer in second.timers] == ["tea"]


async def test_only_a_persistent_session_stores_or_heeds_a_mute(engine):
    async with typed(engine) as passing:
        await passing.set_muted(True)
    async with typed(engine, persistent=True) as lasting:
        assert not lasting.muted
        await lasting.set_muted(True)
    async with typed(engine) as passing:
        assert not passing.muted
        await passing.set_muted(False)
    assert typed(engine, persistent=True).muted


async def test_a_linked_history_is_erased_behind_its_link(engine, tmp_path):
    (paths.state_dir() / "history.json").symlink_to(tmp_path / "kept.json")
    async with typed(engine, persistent=True) as session:
        await session.ask("Hello?")
    assert "Hello?" in (tmp_path / "kept.json").read_text()
    async with typed(engine, persistent=True) as session:
        await session.reset()
    assert list(tmp_path.iterdir()) == []


async def test_lone_surrogates_are_stored_as_question_marks():
    file = HistoryFile()
    file.save("default", ChatHistory("a\ud83db", (Exchange("\udcff", "好"),)))
    timer = Timer(name="t\ud83d", language="en", seconds=1, due=0)
    await asyncio.gather(file.aclose(), *Alerts(stored=True).change([], [timer]))
    assert HistoryFile().load(["default"]) == {
        "default": ChatHistory("a?b", (Exchange("?", "好"),))
    }
    assert json.loads((paths.state_dir() / "timers.json").read_text())["timers"][0]["name"] == "t?"
