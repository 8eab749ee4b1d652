import asyncio
import math
from contextlib import aclosing

import numpy as np
import pytest
import soxr
from wyoming.audio import AudioChunk, AudioStop

from tests.support.llm_servers import until
from tests.support.wyoming_servers import RealServer, encoded, scripted
from voiced import models, wyoming_client
from voiced.config.sections.speak import DEFAULT_VOICE, SpeakSettings
from voiced.config.sections.speed import SpeedSettings
from voiced.errors import VoicedError
from voiced.pcm import RATE
from voiced.tts.streaming import StreamingTTS
from voiced.tts.voices import voice_names

TEXT = "The capital of France is Paris. Many people visit it every year."
TONE = (8000 * np.sin(np.arange(4000) / 5)).astype("<i2")
CHUNK = AudioChunk(RATE, 2, 1, TONE.tobytes())


def remote(server, languages=("en",), **settings):
    return StreamingTTS(SpeakSettings(url=server.url, **settings), SpeedSettings(), languages)


def speak(tts, text=TEXT):
    async def tokens():
        yield text

    return tts.speak(tokens(), lambda: math.inf, language=None, rate=1, volume=1)


async def hear(tts, text=TEXT):
    return [sound async for sound in speak(tts, text)]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder, file = tmp_path_factory.mktemp("voices"), models.voice_file(DEFAULT_VOICE)
    for suffix in (".onnx", ".onnx.json"):  # under a name that the server will not try to download
        (folder / f"ours{suffix}").symlink_to(file.with_suffix(suffix))
    with RealServer("wyoming-piper", "--voice", "ours", "--data-dir", folder) as server:
        yield server


@pytest.mark.slow
async def test_a_real_server_is_understood(server):
    from faster_whisper import WhisperModel

    async with remote(server) as voice:
        sounds = await hear(voice)
    ends = [sound.text_end for sound in sounds]
    assert ends == sorted(ends)
    assert ends[0] == 0
    assert ends[-1] == len(TEXT)
    assert len(set(ends)) > 6
    samples = np.pad(np.concatenate([sound.samples for sound in sounds]), 8000)
    whisper = WhisperModel(str(models.whisper_folder("tiny")), compute_type="int8", cpu_threads=2)
    parts, _ = whisper.transcribe(soxr.resample(samples, sounds[0].rate, RATE), "en", beam_size=1)
    heard = "".join(part.text for part in parts).lower()
    assert sum(word in heard for word in ("capital", "france", "paris", "people", "year")) >= 4


@pytest.mark.slow
async def test_a_voice_that_the_real_server_lacks_is_named(server):
    async with remote(server, voice="nobody") as voice:
        with pytest.raises(VoicedError, match=r"failed.*nobody"):
            await hear(voice)


@pytest.mark.slow
async def test_a_real_server_is_absent_comes_stalls_and_dies(server, monkeypatch):
    server.kill()
    async with remote(server, voice="ours") as voice:
        with pytest.raises(VoicedError, match=r"cannot be reached.*speak\.url"):
            await hear(voice)
        server.start()
        assert await hear(voice, "Back.")
        with monkeypatch.context() as patch, server.frozen():
            patch.setattr(wyoming_client, "ANSWER_S", 0.2)
            with pytest.raises(VoicedError, match="did not answer in time"):
                await hear(voice)
        async with aclosing(speak(voice)) as sounds:
            await anext(sounds)
            server.kill()
            with pytest.raises(VoicedError, match=r"broke off|cannot be reached"):
                async for _ in sounds:
                    pass
        server.start()
        assert await hear(voice, "Back again.")


async def test_sound_plays_before_the_answer_ends_and_stopping_hangs_up(monkeypatch):
    monkeypatch.setattr(wyoming_client, "ANSWER_S", 100)
    async with scripted(encoded(CHUNK), stall=True) as server:
        sounds = speak(remote(server), "Wonderful.")
        assert (await anext(sounds)).samples * 32768 == pytest.approx(TONE)
        waiting = asyncio.ensure_future(anext(sounds))
        await asyncio.sleep(0.05)
        waiting.cancel()
        await until(lambda: server.hangups)


async def test_a_stalled_server_costs_a_reply_one_time_out(monkeypatch):
    monkeypatch.setattr(wyoming_client, "ANSWER_S", 0.1)
    async with scripted(stall=True) as server, remote(server) as voice:
        with pytest.raises(VoicedError, match="did not answer in time"):
            await hear(voice)
        await until(lambda: server.hangups >= 2)
        assert server.requests == 2  # with the one at start-up


async def test_stereo_becomes_mono():
    stereo = AudioChunk(RATE, 2, 2, TONE.repeat(2).tobytes())
    async with scripted(encoded(stereo, AudioStop())) as server:
        sounds = await hear(remote(server), "Wonderful.")
    assert sounds[0].samples * 32768 == pytest.approx(TONE)


@pytest.mark.parametrize(
    "chunk",
    [AudioChunk(0, 2, 1, b"aa"), AudioChunk(RATE, 2, 1, b"odd"), AudioChunk(RATE, 9, 1, b"a" * 9)],
)
async def test_impossible_sound_is_one_sentence(chunk):
    async with scripted(encoded(chunk, AudioStop())) as server:
        with pytest.raises(VoicedError, match="unusable"):
            await hear(remote(server))


@pytest.mark.parametrize(
    ("settings", "names"),
    [({}, [None, "li"]), ({"voice": DEFAULT_VOICE}, [DEFAULT_VOICE, "li"])],
)
async def test_only_voices_that_the_user_named_are_asked_for(settings, names):
    async with scripted(encoded(CHUNK, AudioStop())) as server:
        await hear(remote(server, ["en", "zh"], voices={"zh": "li"}, **settings), "Hi. 你好。")
    assert [event.data.get("voice", {}).get("name") for event in server.events] == names


def test_no_local_voice_is_needed():
    assert voice_names(SpeakSettings(url="tcp://127.0.0.1:1"), ["en", "de"]) == {}
