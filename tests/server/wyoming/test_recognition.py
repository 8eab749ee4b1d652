import asyncio

import numpy as np
import pytest
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.ping import Ping

from tests.support.llm_servers import until
from tests.support.wyoming_client import START_AUDIO, chunks, spoken, wyoming_server
from voiced.errors import VoicedError
from voiced.pcm import RATE, as_pcm16


async def test_turn_detection_ends_the_utterance_but_not_at_a_pause_in_mid_sentence():
    async with wyoming_server() as this, this.connect() as client:
        await client.send(*START_AUDIO)
        await client.send_live(spoken("switch off the", then_s=0.9))
        await client.send_live(spoken("lamp.", then_s=0.5))
        assert await client.data_of("transcript") == {
            "text": "switch off the lamp.",
            "language": "en",
        }
        await client.send(*chunks(spoken("late")), AudioStop())
        assert await client.transcribe(spoken("next one.")) == "next one."


async def test_a_client_that_has_its_transcript_need_not_stop_the_audio():
    async with wyoming_server() as this, this.connect() as client:
        for text in ("first.", "second."):
            await client.send(*START_AUDIO, *chunks(spoken(text, then_s=3)))
            assert (await client.data_of("transcript"))["text"] == text


async def test_without_detect_end_the_transcript_is_ready_and_waits_for_audio_stop():
    async with wyoming_server(detect_end=False) as this, this.connect() as client:
        await client.send(*START_AUDIO)
        await client.send_live(spoken("hello.", then_s=0.7))
        await until(lambda: this.stt.passes)
        await client.send(Ping())
        assert len(await client.until("pong")) == 1
        this.stt.error = VoicedError("No further pass may be needed.")
        await client.send(AudioStop())
        assert (await client.data_of("transcript"))["text"] == "hello."


async def test_a_recording_is_transcribed_whole_across_its_pauses():
    parts = [spoken("", then_s=8), spoken("one.", then_s=9), spoken("two.", then_s=3)]
    async with wyoming_server() as this, this.connect() as client:
        assert await client.transcribe(np.concatenate([*parts, spoken("three.")])) == (
            "one. two. three."
        )
        assert this.stt.passes == 1


@pytest.mark.slow
async def test_a_stall_of_the_network_is_no_pause():
    async with wyoming_server(listen={"patience": 0.5}) as this, this.connect() as client:
        await client.send(*START_AUDIO, *chunks(spoken("one.", then_s=0.1)))
        await asyncio.sleep(3.6)  # a silence of 3 s would end any utterance
        await client.send(*chunks(spoken("two.")), AudioStop())
        assert (await client.data_of("transcript"))["text"] == "one. two."


@pytest.mark.parametrize(("sensitivity", "text"), [(None, "one."), ("relaxed", "one. two.")])
async def test_a_relaxed_client_gets_longer_pauses(sensitivity, text):
    async with wyoming_server(speed={"judge_end": False}) as this, this.connect() as client:
        await client.send(Transcribe(vad_sensitivity=sensitivity))
        await client.send(*chunks(spoken("one.", then_s=1)))
        if sensitivity:
            await asyncio.sleep(1)
            await client.send(*chunks(spoken("two.", then_s=1.3)))
        assert (await client.data_of("transcript"))["text"] == text


@pytest.mark.parametrize("seconds", [0, 1])
async def test_no_speech_gives_an_empty_transcript(seconds):
    async with wyoming_server() as this, this.connect() as client:
        assert await client.transcribe(spoken("", then_s=seconds)) == ""


async def test_a_microphone_that_hears_nothing_is_not_listened_to_for_ever():
    async with wyoming_server() as this, this.connect() as client:
        await client.send(*START_AUDIO, *chunks(spoken("", then_s=6.1)))
        assert await client.data_of("transcript") == {"text": ""}


async def test_stereo_in_one_chunk_without_audio_start():
    pcm = as_pcm16(np.repeat(spoken("left and right.", then_s=2), 2))
    async with wyoming_server() as this, this.connect() as client:
        await client.send(AudioChunk(RATE, 2, 2, pcm), AudioStop())
        assert (await client.data_of("transcript"))["text"] == "left and right."


@pytest.mark.parametrize(
    ("events", "code", "words"),
    [
        ([Transcribe(name="/etc/hostname")], "unknown-model", "name voiced-stt"),
        ([Transcribe(language="de")], "unknown-language", "listen.language"),
        ([Transcribe(language="../x")], "unknown-language", "choose en"),
        ([AudioStart(0, 2, 1)], "invalid-event", "rate"),
        ([AudioStart(RATE, 3, 1)], "invalid-event", "width"),
        ([AudioChunk(RATE, 2, 1, b"abc")], "invalid-event", "mid-sample"),
        ([AudioChunk(rate, 2, 1, b"ab") for rate in (8000, RATE)], "invalid-event", "changed"),
        ([AudioStop()], "out-of-order", "audio-start"),
        ([*START_AUDIO, *START_AUDIO], "out-of-order", "still open"),
        (chunks(spoken("", then_s=2.1)), "too-large", "listen.max_utterance_s"),
    ],
)
async def test_refusals(events, code, words):
    async with wyoming_server(listen={"max_utterance_s": 2}) as this, this.connect() as client:
        await client.send(*events)
        error = await client.data_of("error")
        assert error["code"] == code
        assert words in error["text"]
        assert await client.read_event() is None


async def test_a_failure_of_the_stt_is_told():
    async with wyoming_server() as this, this.connect() as client:
        this.stt.error = VoicedError("It broke.")
        await client.send(*START_AUDIO, *chunks(spoken("hello.")), AudioStop())
        assert await client.data_of("error") == {"code": "failed", "text": "It broke."}
