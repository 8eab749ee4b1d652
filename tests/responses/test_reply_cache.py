import asyncio
import stat
from concurrent.futures import Future

import numpy as np
import pytest

from tests.support.disks import read_only
from tests.support.scene import REPLY, scene
from voiced.cli.dispatch import dispatch
from voiced.pcm import Sound
from voiced.request import TurnOptions
from voiced.responses import reply_cache
from voiced.responses.base import Recording
from voiced.responses.reply_cache import ReplyCache, normalised

SECOND = Recording("Hi.", [Sound(np.linspace(-1, 1, 8000, dtype="f4"), 16_000, n) for n in (2, 3)])


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "voiced/replies.sqlite"


@pytest.mark.parametrize(
    "pair", [("When do you open?", "when do you  open"), ("你好，几点开门？", "你好 几点开门")]
)
def test_the_same_question(pair):
    assert normalised(pair[0]) == normalised(pair[1])


@pytest.mark.parametrize(
    "pair", [("1.5", "15"), ("1,5", "1 5"), (".5", "5"), ("-5", "5"), ("C++", "C"), ("2+2", "2*2")]
)
def test_different_questions(pair):
    assert normalised(f"what is {pair[0]}?") != normalised(f"what is {pair[1]}?")


async def test_a_reply_comes_back_whole_until_it_expires(file):
    now = 0
    cache = ReplyCache(10**6, lambda: now)
    cache.store("key", SECOND)
    found = await cache.find("key", 60)
    assert (found.text, [sound.text_end for sound in found.sounds]) == ("Hi.", [2, 3])
    assert np.allclose(found.sounds[1].samples, SECOND.sounds[1].samples, atol=1e-4)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    now = 61
    assert not await cache.find("key", 60)


async def test_the_least_recently_used_goes_first_and_clear_takes_all():
    cache = ReplyCache(70_000, iter(range(99)).__next__)
    cache.store("a", SECOND)
    cache.store("b", SECOND)
    cache.note_use("a")
    cache.store("c", SECOND)
    assert [bool(await cache.find(key, 99)) for key in "abc"] == [True, False, True]
    reply_cache.clear()
    assert reply_cache.contents() == (0, 0)


async def test_a_damaged_file_is_set_aside(file):
    file.parent.mkdir()
    file.write_bytes(b"rubbish" * 1000)
    cache = ReplyCache(10**6)
    cache.store("key", SECOND)
    assert await cache.find("key", 60)
    assert len(list(file.parent.glob("*.damaged-*"))) == 1


@pytest.mark.looptime
@pytest.mark.parametrize(
    ("first", "stored"),
    [
        ("plain", True),
        *(
            (kind, False)
            for kind in ("off", "tool", "attached", "no-cache", "cut", "history", "truncated")
        ),
    ],
)
async def test_which_turns_are_replayed(first, stored, monkeypatch):
    # The cache's thread would let the virtual clock run away.
    monkeypatch.setattr(reply_cache, "ThreadPoolExecutor", lambda *_: Inline())
    async with scene(profiles={"default": {"cache": first != "off"}}) as s:
        s.chat.wishes = ["trusted"] * (first == "tool")
        s.chat.truncates = first == "truncated"
        options = TurnOptions(attachment="x" * (first == "attached"), no_cache=first == "no-cache")
        if first == "cut":
            asyncio.get_running_loop().call_later(1, s.session.stop)
        await s.session.ask("Open?", options)
        s.chat.truncates = False
        s.chat.wishes = []
        if first != "history":
            s.chat.history.clear()
        again = await s.session.ask("open")
    assert (bool(again.stored), again.reply) == (stored, REPLY)
    assert len(s.chat.asked) == 2 - stored
    assert s.sink.playbacks[-1].played_s == pytest.approx(3, abs=0.02)
    assert s.chat.history[-1] == ("open", f"{REPLY} ", False)


class Inline:
    def submit(self, work):
        future = Future()
        future.set_result(work())
        return future

    def shutdown(self, wait):
        pass


async def test_a_reply_with_a_lone_surrogate_is_stored():
    cache = ReplyCache(10**6)
    cache.store("key", Recording("H\ud83d.", SECOND.sounds))
    assert (await cache.find("key", 60)).text == "H?."


def test_clearing_erases_every_copy_or_fails(file, capsys):
    file.parent.mkdir()
    for suffix in ("", "-journal", ".damaged-1700000000"):
        file.with_name(file.name + suffix).write_text("At nine.")
    with read_only(file.parent):
        assert dispatch(["cache", "clear"]) == 1
    assert "Cannot erase" in capsys.readouterr().err
    assert dispatch(["cache", "clear"]) == 0
    assert list(file.parent.iterdir()) == []
