import asyncio

import numpy as np
import pytest
import soundfile

from voiced.audio import cues
from voiced.audio.convert import Resampler
from voiced.audio.replay import OUT_RATE, ReplayInput, ReplayOutput
from voiced.audio.writers import WavWriter
from voiced.errors import VoicedError
from voiced.pcm import FRAME_S, RATE, Sound, as_pcm16, level_db

pytestmark = pytest.mark.looptime


def steady(seconds, level=0.5, rate=OUT_RATE):
    return Sound(np.full(round(seconds * rate), level, "f4"), rate, 0)


def now():
    return asyncio.get_running_loop().time()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.wav"


async def test_the_source_keeps_pace_and_tells_when_a_clip_ended():
    source, frames = ReplayInput(), []

    async def collect():
        async for frame in source.frames():
            assert frame.at == pytest.approx(now())
            frames.append(frame)

    began, reader = now(), asyncio.create_task(collect())
    await asyncio.sleep(0.105)
    ended = await source.say(np.full(RATE + 80, 0.5, "f4"))
    reader.cancel()
    loud = np.flatnonzero(np.concatenate([frame.samples for frame in frames]) == 0.5)
    assert len(loud) == RATE + 80
    assert ended == pytest.approx(began + (loud[-1] + 1) / RATE)
    assert np.diff([frame.at for frame in frames]) == pytest.approx(FRAME_S)
    assert -80 < level_db(frames[0].samples) < -60


async def test_chunks_at_another_rate_join_without_a_seam(out):
    async with ReplayOutput(out) as output:
        playback = output.play()
        for _ in range(3):
            playback.write(steady(0.333, rate=16_000))
        started = await playback.started()
        await playback.drain()
    assert now() - started == pytest.approx(0.999, abs=0.001)
    assert playback.played_s == pytest.approx(0.999, abs=0.001)
    assert soundfile.read(out)[0][50:-50] == pytest.approx(0.5, abs=0.001)


async def test_a_pause_fades_and_keeps_the_rest(out):
    async with ReplayOutput(out) as output:
        playback = output.play()
        playback.write(steady(1))
        await asyncio.sleep(0.3)
        playback.pause()
        await asyncio.sleep(2)
        assert playback.played_s == pytest.approx(0.32, abs=0.015)
        playback.resume()
        await playback.drain()
    assert playback.played_s == pytest.approx(1)
    assert np.abs(np.diff(soundfile.read(out)[0])).max() < 0.005


async def test_a_stop_fades_and_drops_the_rest(out):
    async with ReplayOutput(out) as output:
        playback = output.play()
        playback.write(steady(5))
        await asyncio.sleep(0.3)
        playback.stop()
        playback.write(steady(5))
        playback.resume()
        await playback.drain()
    samples = soundfile.read(out)[0]
    assert len(samples) / OUT_RATE == pytest.approx(0.32, abs=0.015)
    assert np.abs(np.diff(samples, append=0)).max() < 0.005


async def test_playbacks_are_mixed(out):
    async with ReplayOutput(out) as output:
        first, second = output.play(), output.play()
        first.write(steady(0.2, 0.25))
        second.write(steady(0.1, 0.5))
        await asyncio.gather(first.drain(), second.drain())
    assert soundfile.read(out)[0][[1000, 3000]] == pytest.approx([0.75, 0.25], abs=0.001)


@pytest.mark.parametrize("stopped", [False, True])
async def test_a_playback_with_no_sound_ends(stopped):
    playback = ReplayOutput().play()
    if stopped:
        playback.write(steady(1))
        playback.stop()
    await playback.drain()
    assert await playback.started() <= now()
    assert playback.played_s == 0


async def test_without_real_time_the_file_gets_each_sample_at_once_and_no_stall(out):
    sounds = [steady(2.5), steady(0.3, 0.25), steady(30, -0.5, rate=16_000)]
    async with ReplayOutput(out, realtime=False) as output:
        playback = output.play()
        playback.write(sounds[0])
        assert playback.played_s == pytest.approx(2.5)
        await asyncio.sleep(5)
        resumed = now()
        playback.write(sounds[1])
        playback.write(sounds[2])
        assert playback.played_s == pytest.approx(32.8, abs=0.002)
        await playback.drain()
        assert now() == resumed
    resample = Resampler(16_000, OUT_RATE)
    parts = [sounds[0].samples, sounds[1].samples, resample(sounds[2].samples), resample.flush()]
    assert soundfile.read(out, dtype="int16")[0].tobytes() == as_pcm16(np.concatenate(parts))


@pytest.mark.parametrize("realtime", [True, False])
async def test_a_full_disk_fails_the_playback(out, monkeypatch, realtime):
    def fail(*_):
        raise VoicedError("Cannot write out.wav: No space left on device; choose another file.")

    monkeypatch.setattr(WavWriter, "write", fail)
    async with ReplayOutput(out, realtime=realtime) as output:
        playback = output.play()
        playback.write(steady(3))
        with pytest.raises(VoicedError, match="No space"):
            await playback.drain()


@pytest.mark.parametrize("cue", [cues.LISTENING, cues.FAILURE])
async def test_cues_are_short_quiet_and_free_of_clicks(cue):
    assert len(cue.samples) < cue.rate / 2
    assert 0.02 < np.abs(cue.samples).max() < 0.1
    assert np.abs(cue.samples[[0, -1]]).max() < 0.001
