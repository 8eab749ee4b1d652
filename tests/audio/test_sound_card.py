"""The sound card, on real sound servers."""

import asyncio
import json
import signal
import subprocess
import sys
import time
from contextlib import asynccontextmanager

import numpy as np
import psutil
import pytest

from tests.support.sound_server import SoundServer
from voiced.audio.device import microphone, supervisor
from voiced.audio.device.checks import checks
from voiced.audio.device.sound_card import SoundCard
from voiced.config.sections.audio import AudioSettings
from voiced.errors import VoicedError
from voiced.events import Bus
from voiced.pcm import RATE, Sound

pytestmark = [pytest.mark.slow, pytest.mark.realtime]
on_both = pytest.mark.parametrize("server", ["pulseaudio", "pipewire"], indirect=True)


@pytest.fixture
def server(request, monkeypatch):
    with SoundServer(getattr(request, "param", "pulseaudio")) as server:
        monkeypatch.setenv("PULSE_SERVER", server.env["PULSE_SERVER"])
        monkeypatch.delenv("PULSE_SOURCE", raising=False)
        monkeypatch.delenv("PULSE_SINK", raising=False)
        yield server


@asynccontextmanager
async def running(wait=False, **settings):
    """A card, with lists that fill with its frames and its failures."""
    bus, frames, failures = Bus(), [], []

    async def collect():
        async for frame in card.frames():
            frames.append(frame)

    with bus.subscribed(failures.append):
        async with SoundCard(AudioSettings(buffer_ms=200, **settings), bus, wait=wait) as card:
            reader = asyncio.create_task(collect())
            yield card, frames, failures
            reader.cancel()


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.02)


def steady(seconds):
    return Sound(np.full(round(seconds * 22_050), 0.3, "f4"), 22_050, 0)


async def assert_works(card, frames, server):
    await until(lambda: card.input and card.output)
    frames.clear()
    await until(lambda: frames)
    await asyncio.to_thread(server.say, 0.3 * np.sin(np.arange(RATE // 10) / 5))
    await until(lambda: any(frame.samples.max() > 0.2 for frame in frames))
    with server.record() as speaker:
        playback = card.play()
        playback.write(steady(0.2))
        await playback.drain()
        await asyncio.to_thread(speaker.wait_for_sound, then_quiet_s=0.1)
    assert np.sum(speaker.samples > 0.15) / RATE == pytest.approx(0.2, abs=0.002)
    assert not any(frame.echo for frame in frames)


@on_both
async def test_it_outlives_the_sound_server(server, capfd):
    async with running() as (card, frames, failures):
        await assert_works(card, frames, server)
        playback = card.play()
        playback.write(steady(60))
        await playback.started()
        server.kill()
        with pytest.raises(VoicedError, match="speaker"):
            await playback.drain()
        await until(lambda: failures)
        with pytest.raises(VoicedError):
            await card.play().started()
        assert card.alive
        await asyncio.to_thread(server.start)
        await assert_works(card, frames, server)
        assert len(failures) == 1
    assert not card.alive
    assert not drivers()
    assert capfd.readouterr().err == ""


async def test_a_server_that_hangs_ends_the_playback(server):
    async with running() as (card, frames, _):
        playback = card.play()
        playback.write(steady(60))
        await playback.started()
        server.signal(signal.SIGSTOP)
        with pytest.raises(VoicedError):
            await playback.drain()
        server.signal(signal.SIGCONT)
        await assert_works(card, frames, server)


def drivers():
    children = psutil.Process().children()
    return [child for child in children if "voiced.audio.device.driver" in child.cmdline()]


async def test_stopped_drivers_are_replaced(server):
    async with running() as (card, frames, _):
        await until(lambda: frames)
        stopped = drivers()
        assert len(stopped) == 2
        for driver in stopped:
            driver.suspend()
        playback = card.play()
        playback.write(steady(0.2))
        with pytest.raises(VoicedError, match="speaker stopped working"):
            await asyncio.wait_for(playback.drain(), 30)
        await until(lambda: not any(driver.is_running() for driver in stopped))
        await assert_works(card, frames, server)


async def test_drivers_that_pause_together_with_the_daemon_are_kept(server, monkeypatch):
    monkeypatch.setattr(supervisor, "_WATCH_S", 0.2)
    async with running() as (card, frames, failures):
        await until(lambda: frames)
        before = drivers()
        for driver in before:
            driver.suspend()
        time.sleep(0.8)
        await asyncio.sleep(0.01)  # the daemon is the first to go on
        for driver in before:
            driver.resume()
        await assert_works(card, frames, server)
        assert drivers() == before
        assert not failures


async def test_the_doctor_faults_a_speaker_whose_process_is_stopped(server, monkeypatch):
    play = SoundCard.play

    def stop_and_play(card):
        for driver in drivers():
            driver.suspend()
        return play(card)

    monkeypatch.setattr(SoundCard, "play", stop_and_play)
    async with asyncio.timeout(30):
        speaker, _ = [finding async for finding in checks(AudioSettings())]
    assert not speaker.ok


async def test_a_microphones_dc_offset_is_removed(server):
    wave = 0.05 * np.sin(np.arange(4 * RATE) * 2 * np.pi / 40)
    async with running() as (_, frames, _):
        await until(lambda: frames)
        await asyncio.to_thread(server.say, 0.6 + wave)
        await until(lambda: sum(frame.samples.std() > 0.03 for frame in frames) > 300)
    settled = [frame.samples for frame in frames if frame.samples.std() > 0.03][200:300]
    assert np.median(np.abs(settled).max(axis=1)) == pytest.approx(0.05, abs=0.005)


async def test_switching_latency_loses_no_sample(server):
    sweep = 0.3 * np.cos(np.cumsum(np.linspace(0.05, 0.4, 3 * RATE)))
    async with running() as (card, frames, _):
        await until(lambda: frames)
        with server.record("microphone") as truth:
            saying = asyncio.create_task(asyncio.to_thread(server.say, sweep))
            await until(lambda: frames[-1].samples.max() > 0.2)
            card.set_low_latency(True)
            card.set_low_latency(False)
            await saying
            await until(lambda: frames[-1].samples.max() < 0.1)
            await asyncio.to_thread(truth.wait_for_sound, then_quiet_s=0.1)
    heard = np.concatenate([frame.samples for frame in frames])
    lengths = [np.ptp(np.flatnonzero(np.abs(x) > 0.15)) for x in (heard, truth.samples)]
    assert lengths[0] == pytest.approx(lengths[1], abs=2)


async def test_a_named_device_is_waited_for_and_may_be_replugged(server):
    with pytest.raises(VoicedError, match="No microphone is named 'yeti'"):
        await SoundCard(AudioSettings(input="yeti"), Bus()).__aenter__()
    async with running(wait=True, input="yeti") as (card, frames, failures):
        for _ in range(2):
            await until(lambda: failures and not card.input)
            plug = server.add_microphone("Blue_Yeti")
            await assert_works(card, frames, server)
            server.pactl("unload-module", plug)
        assert "yeti" in failures[0].message


@on_both
async def test_it_follows_the_default_and_opens_a_headset_only_on_demand(server):
    async with running() as (card, frames, _):
        await until(lambda: server.microphone_is_open)
        assert not card.on_key
        server.add_microphone("headset", source_properties="device.bus=bluetooth")
        await until(lambda: "headset" in server.pactl("list", "short", "sources"))
        server.pactl("set-default-source", "headset")
        await until(lambda: card.input and card.input.bluetooth)
        assert card.on_key
        await until(lambda: not server.microphone_is_open)
        card.set_open(True)
        await assert_works(card, frames, server)
        card.set_open(False)
        await until(lambda: not server.microphone_is_open)


async def test_a_silent_microphone_is_reported(server, monkeypatch):
    monkeypatch.setattr(microphone, "DEAD_S", 0.2)
    server.pactl("set-source-mute", "microphone", "1")
    async with running() as (card, frames, failures):
        await until(lambda: failures)
        assert "silence" in failures[0].message
        server.pactl("set-source-mute", "microphone", "0")
        await assert_works(card, frames, server)


async def test_the_doctor_gives_a_remedy(server):
    server.pactl("set-source-mute", "microphone", "1")
    speaker, muted = [finding async for finding in checks(AudioSettings())]
    assert speaker.ok
    assert not muted.ok
    assert "unmute" in muted.remedy


def test_devices_are_listed(server):
    command = [sys.executable, "-c", "from voiced.cli import main; main()", "devices", "--json"]
    listed = [json.loads(line) for line in subprocess.check_output(command).splitlines()]
    assert {(d["direction"], d["name"], d["default"]) for d in listed} == {
        ("input", "microphone", True),
        ("output", "speaker", True),
        ("output", "room", False),
    }
