"""Unmodified clients hold spoken conversations, on real models."""

import asyncio
import base64
import json
import os
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from subprocess import PIPE

import numpy as np
import pytest
import soxr
from openai import AsyncOpenAI

from tests.support.clips import clip, in_a_room, says
from tests.support.realtime import PATIENCE_S, RATE, SPECIFICATION, Model
from tests.support.server import real_server
from voiced import pcm
from voiced.llm.base import ToolCall
from voiced.server.realtime.formats import Format
from voiced.stt.base import STTHints
from voiced.words import words

pytestmark = pytest.mark.slow
with_pipecat = pytest.mark.skipif(
    "CHECK_PIPECAT" not in os.environ, reason="scripts/check-pipecat installs it and runs these"
)
TRANSCRIBED = "conversation.item.input_audio_transcription.completed"


async def test_the_openai_package_asks_hears_and_interrupts():
    async def until(kind):
        async with asyncio.timeout(PATIENCE_S):
            async for event in connection:
                SPECIFICATION.validate_json(event.to_json(), strict=True)
                assert event.type != "error", event
                if event.type == "response.output_audio.delta":
                    audio.extend(base64.b64decode(event.delta))
                if event.type == kind:
                    return event
        pytest.fail("The connection was closed.")

    async def say(name, audio_format=Format()):  # noqa: B008
        samples = soxr.resample(in_a_room(clip(name), 0.3, 0.3), pcm.RATE, audio_format.rate)
        encoded = base64.b64encode(audio_format.encode(samples)).decode()
        await connection.input_audio_buffer.append(audio=encoded)

    audio = bytearray()
    async with (
        real_server() as served,
        AsyncOpenAI(api_key=served.token, websocket_base_url=f"{served.ws_url}/v1") as openai,
        openai.realtime.connect(model="gpt-realtime") as connection,
    ):
        await say("capital")
        assert says((await until(TRANSCRIBED)).transcript, "capital")
        response = (await until("response.done")).response
        assert "Paris" in response.output[0].content[0].transcript
        heard = soxr.resample(np.frombuffer(audio, np.int16) / np.float32(32768), RATE, pcm.RATE)
        stt = await served.engine.stt()
        said = set(words(response.output[0].content[0].transcript))
        understood = words((await stt.transcribe(heard, STTHints())).text)
        # Piper says it differently each time, and Whisper may miss any one word.
        assert len(said.intersection(understood)) >= len(said) / 2, understood

        telephone = {"format": {"type": "audio/pcmu"}, "turn_detection": None}
        await connection.session.update(session={"type": "realtime", "audio": {"input": telephone}})
        await say("weather", Format(type="audio/pcmu"))
        await connection.input_audio_buffer.commit()
        await connection.response.create(response={"max_output_tokens": 200})
        assert says((await until(TRANSCRIBED)).transcript, "weather")
        await until("response.output_audio.delta")
        await connection.response.cancel()
        assert (await until("response.done")).response.status == "cancelled"


class Pipecat:
    def __init__(self, process, folder):
        self._process, self._folder = process, folder
        self.words = ""

    def say(self, name):
        (file := self._folder / name).write_bytes(pcm.as_pcm16(clip(name)))
        self._process.stdin.write(f"{file}\n".encode())

    async def until(self, wanted):
        async with asyncio.timeout(3 * PATIENCE_S):
            while True:
                kind, text = json.loads(await self._process.stdout.readline())
                assert kind != "error", text
                self.words += text if kind == "words" else ""
                if kind == wanted:
                    return text


@asynccontextmanager
async def pipecat(served, folder, *options):
    script = Path(__file__).parents[2] / "support/pipecat_client.py"
    arguments = (f"{served.ws_url}/v1/realtime", served.token, *options)
    await served.server.load_models()
    process = await asyncio.create_subprocess_exec(
        "uv", "run", "--quiet", "--script", script, *arguments, stdin=PIPE, stdout=PIPE
    )
    try:
        yield Pipecat(process, folder)
    finally:
        process.stdin.close()
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()


@with_pipecat
async def test_pipecat_is_greeted_and_answered(tmp_path):
    async with real_server() as served, pipecat(served, tmp_path, "server") as client:
        await client.until("silent")
        client.say("capital")
        assert says(await client.until("transcript"), "capital")
        await client.until("speaking")
        while "Paris" not in client.words:
            await client.until("words")


@with_pipecat
@pytest.mark.parametrize("detector", ["server", "client"])
async def test_pipecat_interrupts_and_carries_out_a_call(detector, tmp_path):
    class Forecaster(Model):
        async def stream(self, messages, max_tokens):
            last = messages[-1]
            if "winter" in last.content:
                self.script = [[ToolCall("weather", {"city": "Oslo"})]]
            elif last.role == "tool":
                self.script = [[f"There is {json.loads(last.content)['sky']}."]]
            else:
                self.script = [["Hello there, and a very good day to you. "] * 30]
            async for item in super().stream(messages, max_tokens):
                yield item

    model = Forecaster()
    async with (
        real_server({"llm": model}, llm={}) as served,
        pipecat(served, tmp_path, detector, "tools") as client,
    ):
        await client.until("speaking")
        client.say("weather")
        assert await client.until("call") == "Oslo"
        while "There is rain" not in client.words:
            await client.until("words")
    assert "[I interrupted you" in model.conversation[0][1]
