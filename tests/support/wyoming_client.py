"""A Wyoming server on stand-in models, and what Home Assistant's integration sends to one."""

import asyncio
from contextlib import asynccontextmanager

import numpy as np
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient

from tests.support.scene import Detector, Recogniser, SmartTurn, speech
from tests.support.server import server_settings, serving
from voiced import LLM, TTS, Engine
from voiced.pcm import RATE, as_pcm16
from voiced.turn_detection.fused import FusedTurnDetector

CHUNK_S = 0.05


class Parrot(LLM):
    """Answers with all the questions of its conversation, once `may_answer` is set."""

    def __init__(self):
        self.prompts, self.running = [], 0
        self.may_answer = asyncio.Event()
        self.may_answer.set()

    async def stream(self, messages, max_tokens):
        self.prompts.append(messages)
        self.running += 1
        try:
            await self.may_answer.wait()
            for message in messages:
                if message.role == "user":
                    yield f"{message.content} "
        finally:
            self.running -= 1


class Hum(TTS):
    """Hums for a tenth of a second for each letter, at another sample rate in Mandarin."""

    def __init__(self):
        self.texts = []

    def synthesize(self, text, language, rate):
        self.texts.append((text, language))
        sample_rate = 16_000 if language == "zh" else 22_050
        times = np.arange(len(text) * sample_rate // 10, dtype="f4") / sample_rate
        return 0.3 * np.sin(2 * np.pi * 200 * times), sample_rate


class CountingRecogniser(Recogniser):
    passes = 0

    async def transcribe(self, samples, hints):
        transcription = await super().transcribe(samples, hints)
        self.passes += 1
        return transcription


def enabled(server=None, **wyoming):
    return {**(server or {}), "wyoming": {"enabled": True, **wyoming}}


@asynccontextmanager
async def wyoming_server(server=None, detect_end=True, **sections):
    """Besides what `serving` gives, it has `stt`, `llm`, `tts` and `connect`."""
    sections = {"tools": {"builtin": False}} | sections
    settings = server_settings(server=enabled(server, detect_end=detect_end), **sections)
    models = {"stt": CountingRecogniser(), "llm": Parrot(), "tts": Hum()}
    detector = FusedTurnDetector(SmartTurn())
    async with serving(Engine(settings, vad=Detector, turn_detector=detector, **models)) as this:
        vars(this).update(models, connect=lambda: Client(this.server))
        yield this


def spoken(text, then_s=0.0):
    """The words of scene.py, with signs that change, or they would be taken for a DC offset."""
    samples = np.pad(speech(text), (0, round(then_s * RATE)))
    return samples * np.resize(np.array([1, -1, -1, 1], "f4"), len(samples))


def chunks(samples):
    size = round(CHUNK_S * RATE)
    parts = (samples[start : start + size] for start in range(0, len(samples), size))
    return [AudioChunk(RATE, 2, 1, as_pcm16(part)) for part in parts]


START_AUDIO = Transcribe(language="en"), AudioStart(RATE, 2, 1)


class Client(AsyncTcpClient):
    def __init__(self, server):
        super().__init__("127.0.0.1", server.wyoming.port)

    async def send(self, *events):
        for event in events:
            if isinstance(event, bytes):
                self._writer.write(event)
            else:
                await self.write_event(event.event())

    async def send_live(self, samples):
        for chunk in chunks(samples):
            await self.send(chunk)
            await asyncio.sleep(CHUNK_S)

    async def until(self, kind):
        """The events up to the first of this type."""
        events = []
        async with asyncio.timeout(120):
            while not events or events[-1].type != kind:
                events.append(await self.read_event())
                assert events[-1], events
                assert events[-1].type != "error" or kind == "error", events[-1]
        return events

    async def data_of(self, kind):
        return (await self.until(kind))[-1].data

    async def transcribe(self, samples):
        await self.send(*START_AUDIO, *chunks(samples), AudioStop())
        return (await self.data_of("transcript"))["text"]

    async def ask(self, text, conversation_id=None):
        await self.send(question(text, conversation_id))
        return (await self.data_of("handled"))["text"].strip()


def question(text, conversation_id=None):
    context = conversation_id and {"conversation_id": conversation_id, "device_id": "kitchen"}
    return Transcript(text, context=context, language="en")


def samples_of(events):
    pcm = b"".join(event.payload for event in events if event.type == "audio-chunk")
    return np.frombuffer(pcm, np.int16).astype("f4") / 32768
