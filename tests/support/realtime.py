"""A Realtime client that checks every event against the `openai` package's types."""

import base64
import json
from contextlib import asynccontextmanager
from unittest.mock import patch

import numpy as np
from openai.types.realtime import RealtimeServerEvent
from pydantic import TypeAdapter

from tests.support.scene import REPLY, Detector, Recogniser, SmartTurn, Voice, speech
from tests.support.server import server_settings, serving
from voiced import LLM, Engine
from voiced.audio.convert import DcBlocker
from voiced.pcm import as_pcm16
from voiced.turn_detection.fused import FusedTurnDetector

RATE = 24_000
SPECIFICATION = TypeAdapter(RealtimeServerEvent)
PATIENCE_S = 60
MANUAL = {"audio": {"input": {"turn_detection": None}}}
WRITTEN = {"output_modalities": ["text"]}


def spoken(text, silence_s=0.0):
    """For the stand-ins. A word begins in mid-frame, so that resampling blurs no frame's start."""
    samples = np.repeat(speech(text)[::2], 3)
    return as_pcm16(np.pad(samples, (120, 120 + 240 * round(100 * silence_s))))


class Model(LLM):
    """Gives what is in `script`, one list for each request, and then its usual reply."""

    prefill = True

    def __init__(self):
        self.prompts, self.prefills, self.limits, self.script = [], [], [], []

    async def stream(self, messages, max_tokens):
        if max_tokens == 1:
            self.prefills.append(messages)
            return
        self.prompts.append(messages)
        self.limits.append(max_tokens)
        for item in self.script.pop(0) if self.script else [f"{w} " for w in REPLY.split()]:
            if isinstance(item, Exception):
                raise item
            yield item

    @property
    def conversation(self):
        """Of the last request, without the system prompt."""
        return [(message.role, message.content) for message in self.prompts[-1][1:]]


class _Engine(Engine):
    async def classifier(self):
        return None

    async def tts(self, profiles=True):
        return {None: Voice()}


@asynccontextmanager
async def scripted_server(**sections):
    """Stand-ins for STT and TTS, and the real history and prompt around a `model`."""
    model, recogniser = Model(), Recogniser()
    engine = _Engine(
        server_settings(**sections),
        llm=model,
        stt=recogniser,
        vad=Detector,
        turn_detector=FusedTurnDetector(SmartTurn()),
    )
    # A stand-in's word is a constant, which would be removed as an offset.
    with patch.object(DcBlocker, "__call__", lambda _, samples: samples):
        async with serving(engine) as this:
            this.model, this.recogniser = model, recogniser
            yield this


class Client:
    def __init__(self, socket):
        self.socket = socket
        self.events = []

    @property
    def kinds(self):
        return [event["type"] for event in self.events]

    def seen(self, kind):
        return [event for event in self.events if event["type"] == kind]

    async def send(self, kind, **fields):
        await self.socket.send_json({"type": kind, **fields})

    async def next(self):
        text = await self.socket.receive_str(timeout=PATIENCE_S)
        self.events.append(event := json.loads(text))
        if not event["type"].startswith("voiced."):
            SPECIFICATION.validate_json(text, strict=True)
        return event

    async def until(self, kind):
        """The next event of that type. An error before it fails the test."""
        while (event := await self.next())["type"] != kind:
            assert event["type"] != "error", event
        return event

    async def update(self, **session):
        await self.send("session.update", session={"type": "realtime", **session})
        return (await self.until("session.updated"))["session"]

    async def append(self, audio, piece=1 << 30):
        for start in range(0, len(audio), piece):
            encoded = base64.b64encode(audio[start : start + piece]).decode()
            await self.send("input_audio_buffer.append", audio=encoded)

    async def add(self, text=None, role="user", **item):
        if text:
            kind = "output_text" if role == "assistant" else "input_text"
            item |= {"type": "message", "role": role, "content": [{"type": kind, "text": text}]}
        await self.send("conversation.item.create", item=item)
        return (await self.until("conversation.item.done"))["item"]

    async def respond(self, **response):
        await self.send("response.create", response=response)
        return await self.response()

    async def response(self):
        return (await self.until("response.done"))["response"]

    async def ask(self, text):
        """In writing, and for a written reply."""
        await self.add(text)
        return await self.respond(**WRITTEN)

    async def hear(self, words):
        """Until the transcript of the reply has these words."""
        while words not in (await self.until("response.output_audio_transcript.delta"))["delta"]:
            pass

    async def refused(self, kind, **fields):
        await self.send(kind, event_id="mine", **fields)
        error = (await self.until("error"))["error"]
        assert error["event_id"] == "mine"
        return error

    def audio(self):
        deltas = self.seen("response.output_audio.delta")
        return b"".join(base64.b64decode(event["delta"]) for event in deltas)


@asynccontextmanager
async def connected(served, query="", **session):
    async with served.http.ws_connect(f"/v1/realtime{query}", max_msg_size=0) as socket:
        client = Client(socket)
        await client.until("session.created")
        if session:
            await client.update(**session)
        yield client


def said(response):
    [part] = response["output"][0]["content"]
    return part.get("transcript", part.get("text"))
