import errno
import json
import os
import time

import pytest

from tests.support.llm_servers import contents, take_turn, until
from voiced import paths
from voiced.cli.dispatch import dispatch
from voiced.llm.context import history
from voiced.llm.context.history import ChatHistory, Exchange, HistoryFile
from voiced.service import unit


async def store(conversation):
    file = HistoryFile()
    file.save("default", conversation)
    await file.aclose()


async def test_only_the_daemon_keeps_history_and_reset_ends_it(server, chat_on):
    file = paths.state_dir() / "history.json"
    async with chat_on(server, daemon=True) as chat:
        chat.complete("你好").record("Hello")
    assert file.stat().st_mode & 0o777 == 0o600
    async with chat_on(server) as chat:
        await take_turn(chat, "Apart")
    async with chat_on(server, daemon=True) as chat:
        await take_turn(chat, "Again")
        chat.reset()
    assert [contents(body)[1:] for body in server.questions] == [
        ["Apart"],
        ["你好", "Hello", "Again"],
    ]
    assert not file.exists()


async def test_a_long_silence_ends_the_conversation(server, chat_on):
    await store(ChatHistory("", (Exchange("Old", "Yes"),), time.time() - 3 * 3600))
    async with chat_on(server, daemon=True) as chat:
        await take_turn(chat, "New")
    assert contents(server.questions[0])[1:] == ["New"]


@pytest.mark.parametrize("content", [b"", b'{"version": 1, "conv', b'{"version": 1}', b"\xff"])
def test_a_damaged_file_is_set_aside(content):
    (paths.state_dir() / "history.json").write_bytes(content)
    assert HistoryFile().load(["default"])["default"] == ChatHistory()
    (kept,) = paths.state_dir().iterdir()
    assert "damaged" in kept.name
    assert kept.read_bytes() == content


async def test_a_full_disk_keeps_the_last_good_copy(caplog, monkeypatch):
    good = ChatHistory("Notes")
    await store(good)

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    await store(ChatHistory("More notes"))
    assert HistoryFile().load(["default"])["default"] == good
    assert "No space left" in caplog.text


def store_without_lifetime(**ages):
    conversations = {name: {"spoken_at": time.time() - age} for name, age in ages.items()}
    file = paths.state_dir() / "history.json"
    file.write_text(json.dumps({"version": 1, "conversations": conversations}))
    return file


@pytest.mark.parametrize(
    ("config", "doubt", "is_kept"),
    [
        ("", None, False),
        ("", "plain unit", False),
        ("llm.forget_after_minutes = 600", None, True),
        ("llm.forget_after_minutes = 0", None, True),
        ("not TOML", None, True),
        ("", "unit", True),
        ("", "option", True),
        ("", "variable", True),
    ],
)
def test_a_history_without_a_lifetime_expires_by_the_default_file_unless_in_doubt(
    monkeypatch, tmp_path, config, doubt, is_kept
):
    file = store_without_lifetime(default=3 * 3600)
    paths.config_file().parent.mkdir(parents=True, exist_ok=True)
    paths.config_file().write_text(config)
    other = tmp_path / "other.toml"
    if doubt in ("unit", "plain unit"):
        unit.write_files(tmp_path / "voiced", other if doubt == "unit" else None)
    if doubt == "variable":
        monkeypatch.setenv("VOICED_LLM__FORGET_AFTER_MINUTES", "1")
    dispatch(["config", "path", *(["--config", str(other)] if doubt == "option" else [])])
    assert file.exists() == is_kept


async def test_what_no_profile_uses_expires_while_the_daemon_runs(server, chat_on, monkeypatch):
    monkeypatch.setattr(history, "SWEEP_SECONDS", 0.01)
    file = store_without_lifetime(default=-4 * 3600, removed=0)
    copy = file.with_name("history.json.damaged-1")
    copy.write_text("A secret")
    async with chat_on(server, daemon=True):
        assert copy.exists()
        assert "removed" in file.read_text()
        later = time.time() + 3 * 3600
        monkeypatch.setattr(time, "time", lambda: later)
        await until(lambda: not copy.exists() and "removed" not in file.read_text())
    assert "default" in file.read_text()
