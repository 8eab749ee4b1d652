import errno
import os
import time

import pytest

from tests.support.llm_servers import contents, take_turn
from voiced import paths
from voiced.llm.context.history import ChatHistory, Exchange, HistoryFile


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
