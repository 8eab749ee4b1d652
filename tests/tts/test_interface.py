"""StreamingTTS with an engine of the user's own, which needs no model."""

import asyncio
import math
import threading

import numpy as np
import pytest

from voiced.config.sections.speak import SpeakSettings
from voiced.config.sections.speed import SpeedSettings
from voiced.errors import VoicedError
from voiced.tts.base import TTS, TruncatedTextError
from voiced.tts.streaming import StreamingTTS

SAMPLE_RATE = 8000


class Hum(TTS):
    def __init__(self):
        self.calls = []
        self.threads = set()

    def synthesize(self, text, language, rate):
        self.calls.append((text, language, rate))
        self.threads.add(threading.current_thread())
        return np.full(round(400 * len(text) / rate), 0.5, np.float32), SAMPLE_RATE

    @property
    def said(self):
        return " ".join(text for text, _, _ in self.calls)


def streaming(engine, **settings):
    return StreamingTTS(SpeakSettings(**settings), SpeedSettings(), ["en", "zh"], tts=engine)


async def written(*tokens, truncated=False):
    for token in tokens:
        yield token
    if truncated:
        raise TruncatedTextError


def speak(tts, tokens, rate=1.0, volume=1.0):
    return tts.speak(tokens, lambda: math.inf, language=None, rate=rate, volume=volume)


async def hear(tts, tokens, **options):
    return [sound async for sound in speak(tts, tokens, **options)]


async def test_an_engine_gets_whole_normalised_clauses_and_replaces_every_voice():
    async def slowly():
        for character in "Well, it costs $5 today. 你好。":
            yield character
            await asyncio.sleep(0.001)

    engine = Hum()
    async with streaming(engine, voice="./absent.onnx", voices={"zh": "./absent.onnx"}) as tts:
        sounds = await hear(tts, slowly(), rate=1.5)
    assert engine.calls == [
        ("Well,", "en", 1.5),
        ("it costs five dollars today.", "en", 1.5),
        ("你好.", "zh", 1.5),
    ]
    assert {sound.rate for sound in sounds} == {SAMPLE_RATE}


async def test_an_engine_runs_on_one_thread_that_ends_with_the_block():
    engine = Hum()
    async with streaming(engine) as tts:
        await hear(tts, written("One. Two. Three."))
        (thread,) = engine.threads
        assert thread is not threading.current_thread()
    assert not thread.is_alive()


@pytest.mark.parametrize(
    "audio", [(np.zeros((9, 2), "f4"), 8000), (np.zeros(9, "i2"), 8000), (np.zeros(9, "f4"), 0)]
)
async def test_unusable_audio_is_one_sentence(audio):
    class Broken(TTS):
        def synthesize(self, text, language, rate):
            return audio

    async with streaming(Broken()) as tts:
        with pytest.raises(VoicedError, match=r"Broken\.synthesize gave unusable audio"):
            await hear(tts, written("Hello."))


LONG = "and on " * 80


@pytest.mark.parametrize("by_character", [False, True])
@pytest.mark.parametrize(
    ("kept", "dropped", "ending"),
    [
        ("It is done. It works!", " And then, we", "It works!"),
        ("It is done. It works.", "", "It works."),
        ("It is done. So do I.", "", "So do I."),
        ("It is done. It's Ann's.", "", "Ann's."),
        ("It is done. It is 3.", " ", "It is three."),
        ("It is done.", " It is 3.", "done."),
        ("It is done.", " Ask Dr.", "done."),
        ("It is done.", " Ask J.", "done."),
        ("It is done.", " Take fruit, e.", "done."),
        ("1. Mix it.", "\n2.", "Mix it."),
        ("It is done.", f" It goes on, {LONG}", "done."),
        (f"It is done. It goes on, {LONG}to here.", " And", "to here."),
        ("Well, there is only one", "", "only one."),
        ("Well, it is 3.", "", "it is three."),
        ("今天很好。", "明天会下雨，后天", "今天很好."),
        ("今天很好。明天是3。", "", "明天是三."),
        ("今天很好。", "圆周率是3.", "今天很好."),
        ("今天的天气", "", "今天的天气."),
    ],
    ids=lambda text: text[:20],
)
async def test_a_truncated_text_ends_at_a_sentence(kept, dropped, ending, by_character):
    engine = Hum()
    tokens = list(kept + dropped) if by_character else [kept + dropped]
    async with streaming(engine) as tts:
        sounds = await hear(tts, written(*tokens, truncated=True))
    assert max(sound.text_end for sound in sounds) == len(kept)
    assert engine.said.endswith(ending)


async def test_a_truncated_sentence_that_has_been_begun_is_ended():
    engine = Hum()
    begun = asyncio.Event()
    text = "It is done. After that, we could"

    async def tokens():
        yield text
        await begun.wait()
        raise TruncatedTextError

    async with streaming(engine) as tts:
        async for sound in speak(tts, tokens()):
            if sound.text_end >= len("It is done. After that,"):
                begun.set()
    assert engine.said == f"{text}."
    assert sound.text_end == len(text)


@pytest.mark.parametrize("text", ["", "<think>Let me"])
async def test_a_truncated_text_without_words_says_nothing(text):
    async with streaming(Hum()) as tts:
        assert await hear(tts, written(text, truncated=True)) == []
