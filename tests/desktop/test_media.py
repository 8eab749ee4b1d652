import asyncio
import errno
import os
import sys

import pytest
from dbus_fast import Variant

from tests.support.controls import until
from tests.support.player import Player
from voiced import paths
from voiced.desktop import media
from voiced.events import Bus, StateChanged
from voiced.skills.desktop.interface import Track

pytestmark = pytest.mark.slow


def nothing_is_owed():
    return not (paths.state_dir() / "ducked.json").exists()


@pytest.fixture
async def player(bus_address):
    async with Player("music.instance1").on(bus_address) as player:
        yield player


@pytest.fixture
async def enter(bus_address, background, monkeypatch):
    monkeypatch.setattr(media, "FIRST_RETRY", 0.02)
    monkeypatch.setattr(media, "LONGEST_RETRY", 0.02)
    bus = Bus()

    def enter(state):
        bus.publish(StateChanged(state))

    enter.task = background(media.duck_during_turns(bus, 0.25))
    await asyncio.sleep(0)
    return enter


async def lowered(enter, player):
    enter("listening")
    await until(lambda: player.asked.count("Volume") == 2)
    assert player.volume == 0.2


async def test_without_a_bus_there_is_no_player():
    assert not await media.control("pause")


async def test_the_player_that_was_playing_is_the_one_controlled(bus_address):
    assert not await media.control("next")
    async with (
        Player("a", "Paused").on(bus_address) as idle,
        Player("b").on(bus_address) as playing,
    ):
        assert await media.control("next")
        assert await media.control("pause")
        assert playing.state == "Paused"
        assert await media.control("resume")
    assert [(p.state, p.track) for p in (idle, playing)] == [("Paused", 1), ("Playing", 2)]


async def test_a_key_that_the_player_ignores_is_not_claimed(player, monkeypatch):
    monkeypatch.setattr(media, "_OBEY_S", 0.3)
    assert await media.control("previous")
    player.can_skip = False
    assert not await media.control("next")
    assert not await media.control("previous")
    assert player.track == 0
    player.state, player.play = "Stopped", lambda sender: []  # its queue is empty
    assert not await media.control("resume")


async def test_the_track_is_that_of_the_playing_player(player, bus_address):
    assert await media.track() == Track("", "", True)
    player.metadata = {
        "xesam:title": Variant("s", "Blue\n{0}  Hour"),
        "xesam:artist": Variant("as", ["Ann", "Bo"]),
    }
    async with Player("a", "Paused").on(bus_address) as paused:
        paused.metadata = {"xesam:title": Variant("s", "x" * 999), "xesam:artist": Variant("i", 7)}
        assert await media.track() == Track("Blue {0} Hour", "Ann, Bo", True)
        player.state = "Stopped"
        assert await media.track() == Track("x" * media.LONGEST_TITLE, "", False)
    assert await media.track() is None


async def test_players_are_down_for_the_whole_turn(enter, player, bus_address):
    async with (
        Player("coarse", steps=4, volume=0.75).on(bus_address) as coarse,
        Player("paused", "Paused").on(bus_address) as paused,
    ):
        await lowered(enter, player)
        enter("thinking")
        enter("idle")
        enter("speaking")
        await until(lambda: player.asked.count("Volume") == 3)
        assert (player.volume, coarse.volume, paused.volume) == (0.2, 0.25, 0.8)
        enter("idle")
        await until(nothing_is_owed)
        assert (player.volume, coarse.volume) == (0.8, 0.75)


async def test_the_users_own_change_stays(enter, player):
    await lowered(enter, player)
    player.volume = 0.5
    enter("idle")
    await until(nothing_is_owed)
    assert player.volume == 0.5


async def test_cancelling_turns_them_up(enter, player):
    await lowered(enter, player)
    enter.task.cancel()
    await until(enter.task.cancelled)
    assert player.volume == 0.8


async def test_a_hung_player_holds_up_no_other_and_is_turned_up_later(enter, player, bus_address):
    async with Player("other").on(bus_address) as other:
        await lowered(enter, player)
        await until(lambda: other.volume == 0.2)
        player.hung = True
        enter("muted")
        await until(lambda: other.volume == 0.8 and len(player.backlog) > 1)
        player.wake()
        await until(lambda: player.volume == 0.8)


async def test_a_player_that_quits_and_comes_back_low_is_turned_up(enter, player, bus_address):
    await lowered(enter, player)
    await player.connection.release_name(player.NAME)
    enter("idle")
    async with Player("music.instance2", volume=0.2).on(bus_address) as again:
        await until(lambda: again.volume == 0.8)


async def test_what_cannot_be_written_down_is_not_done(enter, player, monkeypatch, caplog):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    enter("listening")
    await until(lambda: "No space left" in caplog.text)
    assert await media.control("next")
    assert player.volume == 0.8


async def test_after_a_kill_the_next_start_turns_them_up(player, background):
    program = """
import asyncio
from voiced.desktop.media import duck_during_turns
from voiced.events import Bus, StateChanged
async def main(bus):
    asyncio.get_running_loop().call_soon(bus.publish, StateChanged("listening"))
    await duck_during_turns(bus, 0.25)
asyncio.run(main(Bus()))
"""
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", program)
    try:
        await until(lambda: player.volume == 0.2)
    finally:
        process.kill()
        await process.wait()
    background(media.duck_during_turns(Bus(), 1))
    await until(lambda: player.volume == 0.8)
