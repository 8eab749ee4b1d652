"""A tapped key, with Whisper, Piper and a sound server whose speaker leaks into its microphone."""

import asyncio

import numpy as np
import pytest

from tests.support.clips import TEXTS, clip
from tests.support.sound_server import SoundServer
from voiced import LLM, Engine, Session, Settings
from voiced.events import TurnEnded
from voiced.pcm import RATE
from voiced.words import words

pytestmark = pytest.mark.slow


class Talker(LLM):
    async def stream(self, messages, max_tokens):
        yield "Tomorrow starts cloudy and turns sunny, so leave your umbrella at home."


def trimmed(name):
    samples = clip(name)
    loud = np.flatnonzero(np.abs(samples) > 0.02)
    return samples[loud[0] : loud[-1]]


@pytest.mark.realtime
async def test_a_second_sentence_arrives_and_the_reply_is_not_taken_for_one(monkeypatch):
    two = np.concatenate([trimmed("capital"), np.zeros(RATE * 6 // 10, "f4"), trimmed("weather")])
    settings = Settings(speak={"cues": False}, audio={"buffer_ms": 200})
    events = []
    with SoundServer(echo_db=-10) as room:
        monkeypatch.setenv("PULSE_SERVER", room.env["PULSE_SERVER"])
        async with Engine(settings, llm=Talker()) as engine, Session(engine) as session:
            with session.bus.subscribed(events.append):
                # The echo is unknown in the first turn, and has been learnt in the others.
                for speech in (two, two, trimmed("capital")):
                    await session.press()
                    await session.release()
                    await asyncio.to_thread(room.say, speech)
                    await session.bus.until(lambda: not session.is_busy)
    turns = [event for event in events if isinstance(event, TurnEnded)]
    assert [turn.interrupted for turn in turns] == [False] * 3
    for turn in turns[:2]:
        assert {"capital", "france", "weather", "winter"} <= set(words(turn.transcript))
    assert words(turns[2].transcript) == words(TEXTS["capital"])
