"""The volume on real sound servers, alone and from a session."""

import asyncio
import os
import re
import signal
import subprocess
from contextlib import ExitStack, asynccontextmanager
from functools import partial

import numpy as np
import pytest

from tests.support.controls import until
from tests.support.player import Player
from tests.support.sound_server import AUDIBLE, RATE, SoundServer, wait_until
from voiced import LLM, TTS, Engine, Session, Settings
from voiced.desktop import media, volume
from voiced.desktop.host import HostDesktop
from voiced.skills.desktop.interface import Volume
from voiced.skills.desktop.skill import DesktopSkill
from voiced.skills.sentence import Sentence
from voiced.skills.voice import VoiceSkill

pytestmark = pytest.mark.slow

REPLY_S = 0.8


class Unused(LLM):
    async def stream(self, messages, max_tokens):
        yield "The model answered."


class Tone(TTS):
    def synthesize(self, text, language, rate):
        return 0.3 * np.sin(np.arange(REPLY_S * RATE, dtype="f4") / 5), RATE


@pytest.fixture(params=["pulseaudio"])
def server(request, monkeypatch):
    with SoundServer(request.param) as server:
        monkeypatch.setenv("PULSE_SERVER", server.env["PULSE_SERVER"])
        # The noise in its room would count as a program that is playing.
        streams = partial(server.pactl, "list", "short", "sink-inputs")
        wait_until(streams)
        server.pactl("set-sink-input-mute", streams().split()[0], "1")
        yield server


on_both_servers = pytest.mark.parametrize("server", ["pulseaudio", "pipewire"], indirect=True)


def levels(server):
    return [
        int(n) for n in re.findall(r"(\d+)%", server.pactl("get-sink-volume", "@DEFAULT_SINK@"))
    ]


def is_muted(server):
    return server.pactl("get-sink-mute", "@DEFAULT_SINK@") == "Mute: yes"


@asynccontextmanager
async def speaking():
    async with (
        Engine(Settings(speak={"cues": False}), llm=Unused(), tts=Tone()) as engine,
        Session(engine, audio_in=None, desktop=HostDesktop()) as session,
    ):
        yield session


@on_both_servers
async def test_the_level_changes_and_the_balance_stays(server):
    server.load("module-null-sink", sink_name="stereo", channels=2)
    await until(lambda: "stereo" in server.pactl("list", "short", "sinks"))
    server.pactl("set-default-sink", "stereo")
    await until(lambda: server.pactl("get-default-sink") == "stereo")
    server.pactl("set-sink-volume", "stereo", "80%", "40%")
    assert await volume.read() == Volume(80)
    volume.write(Volume(10))
    assert await volume.write(Volume(50, muted=True)) == Volume(50, muted=True)
    assert (levels(server), is_muted(server)) == ([50, 25], True)


async def test_a_server_that_hangs_does_not_act_later(server, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(volume, "TIMEOUT_S", 0.3)
        server.signal(signal.SIGSTOP)
        assert await volume.write(Volume(20)) is None
        server.signal(signal.SIGCONT)
    assert await volume.read() == Volume(100)
    server.kill()
    assert await volume.read() is None


async def test_a_change_is_undone_when_the_sentence_goes_on(server):
    skill = DesktopSkill(HostDesktop(), voice=VoiceSkill(None))
    with ExitStack() as undo:
        await skill.match(Sentence("Set the volume to forty")).run(undo)
        assert levels(server) == [40]
    assert await volume.read() == Volume(100)


async def test_turning_music_down_outlasts_the_ducking(server, bus_address, background):
    async with speaking() as session, Player("music").on(bus_address) as player:
        background(media.duck_during_turns(session.bus, 0.25))
        await asyncio.sleep(0)
        turn = session.ask("Turn it down.")
        await until(lambda: player.volume == 0.2)
        assert (await turn).reply == "The volume is at 90 percent."
        await until(lambda: player.volume == 0.8)
        assert (levels(server), session.prosody.volume) == ([90], 1)


@on_both_servers
async def test_any_program_but_voiced_counts_as_playing(server):
    async with speaking() as session:
        await session.say("Hello.")
        assert (await session.ask("Turn it down.")).reply == "Quieter."
        # In the background, so that it is no child of ours.
        command = ["sh", "-c", "pacat /dev/zero >/dev/null 2>&1 & echo $!"]
        game = int(subprocess.check_output(command))
        try:
            await until(lambda: f'"{game}"' in server.pactl("list", "sink-inputs"))
            assert (await session.ask("Turn it down.")).reply == "The volume is at 90 percent."
        finally:
            os.kill(game, signal.SIGKILL)


@on_both_servers
async def test_the_replies_to_mute_and_unmute_are_heard_whole(server):
    async with speaking() as session:
        for text, muted in [("Mute.", True), ("Unmute.", False)]:
            with server.record() as speaker:
                report = await session.ask(text)
                await asyncio.to_thread(speaker.wait_for_sound, then_quiet_s=0.2)
                loud = np.flatnonzero(np.abs(speaker.samples) > AUDIBLE)
            assert (loud[-1] - loud[0]) / RATE > REPLY_S - 0.05, report
            assert is_muted(server) == muted


async def test_a_mute_whose_reply_is_cut_short_is_still_done(server):
    async with speaking() as session:
        session.ask("Mute.")
        await session.bus.until(lambda: session.state == "speaking")
        await session.stop()
        await until(lambda: is_muted(server))
