"""Piper's speech in simulated rooms and a live loop, judged by Silero."""

import asyncio

import numpy as np
import pytest
from faster_whisper.vad import get_vad_model
from piper_tts import PiperVoice, SynthesisConfig

from tests.support.rooms import ROOMS, filtered, laid_out
from tests.support.sound_server import SoundServer
from voiced import models
from voiced.audio import cues
from voiced.audio.aec.canceller import TAIL_S, EchoFilter
from voiced.audio.convert import Resampler
from voiced.audio.device.sound_card import SoundCard
from voiced.config.sections.audio import AudioSettings
from voiced.events import Bus
from voiced.pcm import RATE, Sound
from voiced.session.barge_in.onset import VoiceOnset
from voiced.session.user_turn.monitor import InputMonitor
from voiced.vad.silero import SileroVAD

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def speak():
    voice = PiperVoice.load(models.voice_file("en_US-ljspeech-medium"))
    steady = SynthesisConfig(noise_scale=0, noise_w_scale=0)  # the same sound on every run

    def speak(text, rate=22_050):
        chunks = [chunk.audio_float_array for chunk in voice.synthesize(text, steady)]
        return Resampler(rate, RATE)(np.concatenate(chunks))

    return speak


@pytest.fixture(scope="module")
def reply(speak):
    return 0.8 * speak("Tomorrow starts cloudy and turns sunny, so leave your umbrella at home.")


@pytest.fixture(scope="module")
def user(speak):
    return 0.5 * speak("No, I meant on Monday.", rate=16_000)  # slower, so a lower voice


def speech_times(frames):
    samples = np.concatenate([frame.samples * (not frame.echo) for frame in frames])
    chances = get_vad_model()(samples[: len(samples) // 512 * 512]).ravel()
    return (np.flatnonzero(chances > 0.5) + 1) * 512 / RATE


@pytest.mark.parametrize("room", ROOMS)
def test_the_user_is_heard_over_a_reply_and_the_echo_never(room, reply, user):
    played = laid_out(10, (1, reply), (7, reply))
    heard = ROOMS[room].hear(played, laid_out(10, (8, user)))
    first = speech_times(filtered(EchoFilter("cancel"), played, heard))[0]
    assert 8 < first < 8.6


@pytest.mark.parametrize("room", ROOMS)
def test_the_user_raises_the_suspicion_that_pauses_a_reply_and_the_echo_never(room, reply, user):
    played = laid_out(10, (1, reply), (7, reply))
    heard = ROOMS[room].hear(played, laid_out(10, (8, user)))
    monitor, onset = InputMonitor(SileroVAD(), None, Bus()), VoiceOnset()
    for frame in filtered(EchoFilter("cancel"), played, heard):
        onset.update(monitor.process(frame, run_vad=True), frame.at, played_s=frame.at - 1)
        if onset.is_suspected(frame.at):
            break
    assert 8 < frame.at < 8.4


@pytest.mark.parametrize(
    ("mode", "before", "after"),
    [("cancel", False, True), ("half-duplex", False, False), ("off", True, True)],
)
def test_a_filter_knows_whether_it_would_let_the_user_through(reply, mode, before, after):
    echo_filter, played = EchoFilter(mode), laid_out(3, (1, reply))
    assert echo_filter.passes_double_talk == before
    filtered(echo_filter, played, ROOMS["-10 dB"].hear(played))
    assert echo_filter.passes_double_talk == after


def test_headphones_leave_the_user_untouched(reply, user):
    played = laid_out(4, (1, reply[: round(1.15 * RATE)]))  # paused by the interruption
    heard = ROOMS["headphones"].hear(played, laid_out(4, (2, user)))
    frames = filtered(EchoFilter("cancel"), played, heard)[200:350]
    assert not any(frame.echo for frame in frames)
    assert np.array_equal(np.concatenate([frame.samples for frame in frames]), heard[32_000:56_000])


def test_talking_over_a_reply_that_goes_on_is_not_learnt_as_echo(reply, user):
    heard = ROOMS["headphones"].hear(laid_out(6, (1, reply)), laid_out(6, (3, user)))
    frames = filtered(EchoFilter("cancel"), laid_out(6, (1, reply)), heard)[300:440]
    assert np.array_equal(np.concatenate([frame.samples for frame in frames]), heard[48_000:70_400])


def test_turning_the_speaker_up_is_no_interruption(reply):
    played = laid_out(6, (1, reply))
    knob = np.where(np.arange(len(played)) < 3 * RATE, 1, 2)
    heard = ROOMS["-10 dB"].hear(played * knob)
    assert not len(speech_times(filtered(EchoFilter("cancel"), played, heard)))


def test_unplugging_headphones_is_no_interruption(reply):
    echo_filter, played = EchoFilter("cancel"), laid_out(6, (1, reply))
    filtered(echo_filter, played, ROOMS["headphones"].hear(played))
    echo_filter.reset()
    assert not len(
        speech_times(filtered(echo_filter, played, ROOMS["-3 dB"].hear(played), from_s=6))
    )


@pytest.mark.parametrize(("mode", "echo_s"), [("half-duplex", 1 + TAIL_S), ("off", 0)])
def test_the_other_modes(reply, mode, echo_s):
    played = laid_out(4, (1, reply[:RATE]))
    frames = filtered(EchoFilter(mode), played, ROOMS["-3 dB"].hear(played))
    assert sum(frame.echo for frame in frames) / 100 == pytest.approx(echo_s, abs=0.03)


@pytest.mark.realtime
async def test_a_live_loop(reply, monkeypatch):
    with SoundServer(echo_db=-3) as server:
        monkeypatch.setenv("PULSE_SERVER", server.env["PULSE_SERVER"])
        async with SoundCard(AudioSettings(buffer_ms=200), Bus(), cancel_echo=True) as card:
            card.set_low_latency(True)
            source = card.frames()
            frames = [await anext(source) for _ in range(50)]
            tone = card.play()
            tone.write(cues.LISTENING)
            tone_at = await tone.started()
            await tone.drain()
            while frames[-1].at < tone_at + 0.3:
                frames.append(await anext(source))
            assert not any(frame.echo for frame in frames)
            with server.record("microphone") as raw:
                playback = card.play()
                playback.write(Sound(reply, RATE, 0))
                await playback.drain()
            ended = asyncio.get_running_loop().time()
            while frames[-1].at < ended + 2 * TAIL_S:
                frames.append(await anext(source))
    assert np.abs(raw.samples).max() > 0.3
    assert not len(speech_times(frames))
    assert not frames[-1].echo
