import numpy as np
import pytest
from wyoming.ping import Ping
from wyoming.tts import (
    Synthesize,
    SynthesizeChunk,
    SynthesizeStart,
    SynthesizeStop,
    SynthesizeVoice,
)

from tests.support.wyoming_client import samples_of, wyoming_server

BILINGUAL = {"listen": {"language": ["en", "zh"]}, "speak": {"voices": {"zh": "/my/lin.onnx"}}}


async def test_a_stream_is_spoken_before_it_ends_and_only_once():
    async with wyoming_server() as this, this.connect() as client:
        await client.send(SynthesizeStart(), SynthesizeChunk("Good morning. The"))
        events = await client.until("audio-chunk")
        await client.send(SynthesizeChunk(""), SynthesizeChunk(" end."))
        await client.send(Synthesize("Good morning. The end."), SynthesizeStop())
        kinds = [event.type for event in events + await client.until("synthesize-stopped")]
        assert [kind for kind in kinds if kind != "audio-chunk"] == [
            "audio-start",
            "audio-stop",
            "synthesize-stopped",
        ]
        assert [text for text, _ in this.tts.texts] == ["Good morning.", "The end."]


async def test_a_long_text_is_not_paced_like_playback():
    """Its speech lasts far longer than the client waits."""
    async with wyoming_server() as this, this.connect() as client:
        await client.send(Synthesize("This sentence is one of many. " * 100))
        events = await client.until("audio-stop")
        assert len(samples_of(events)) / events[0].data["rate"] > 280
        await client.send(Ping())
        assert len(await client.until("pong")) == 1


async def test_voices_of_different_sample_rates_come_at_the_one_that_was_announced():
    async with wyoming_server(**BILINGUAL) as this, this.connect() as client:
        await client.send(Synthesize("Good morning. 今天的天气非常好，我们出去走一走吧。"))
        events = await client.until("audio-stop")
        assert {language for _, language in this.tts.texts} == {"en", "zh"}
        [rate] = {event.data["rate"] for event in events[:-1]}
        for second in samples_of(events)[:rate], samples_of(events)[-rate:]:
            assert np.abs(np.fft.rfft(second)).argmax() == pytest.approx(200, abs=2)


@pytest.mark.parametrize(
    ("voice", "language"),
    [(None, "en"), (SynthesizeVoice("lin"), "zh"), (SynthesizeVoice(language="zh-CN"), "zh")],
)
async def test_the_voice_chooses_the_language(voice, language):
    async with wyoming_server(**BILINGUAL) as this, this.connect() as client:
        await client.send(Synthesize("42", voice))
        await client.until("audio-stop")
        assert this.tts.texts[0][1] == language


async def test_an_empty_text_is_an_empty_stream():
    async with wyoming_server() as this, this.connect() as client:
        await client.send(Synthesize(""))
        assert [each.type for each in await client.until("audio-stop")] == [
            "audio-start",
            "audio-stop",
        ]
        assert not this.tts.texts


@pytest.mark.parametrize(
    ("events", "code"),
    [
        ([Synthesize("Hi.", SynthesizeVoice("en_GB-cori-high"))], "unknown-voice"),
        ([SynthesizeStart(SynthesizeVoice("/tmp/voice.onnx"))], "unknown-voice"),
        ([Synthesize("Hi.", SynthesizeVoice(language="fr"))], "unknown-language"),
        ([Synthesize("<speak/>", text_format="ssml")], "invalid-event"),
        ([Synthesize("a" * 20_001)], "too-large"),
        ([SynthesizeStart(), *[SynthesizeChunk(" " * 7000)] * 3], "too-large"),
        ([SynthesizeChunk("Hi.")], "out-of-order"),
    ],
)
async def test_refusals(events, code):
    async with wyoming_server() as this, this.connect() as client:
        await client.send(*events)
        assert (await client.data_of("error"))["code"] == code
        assert not this.tts.texts
