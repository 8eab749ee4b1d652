# /// script
# requires-python = "==3.14.*"
# dependencies = ["pipecat-ai[openai]==1.15.0"]
# ///
"""Pipecat's Realtime service, with standard input for a microphone.

Each line of input names a file of 16 kHz PCM to say. Each line of output is JSON of what happened.
Run it with `uv run --script`, and URL TOKEN DETECTOR [tools]; DETECTOR is server or client.
"""

import asyncio
import json
import sys
from pathlib import Path

from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames import frames
from pipecat.observers.base_observer import BaseObserver
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.services.llm_service import FunctionCallParams
from pipecat.services.openai.realtime import events
from pipecat.services.openai.realtime.llm import OpenAIRealtimeLLMService
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import TransportParams
from pipecat.workers.runner import WorkerRunner

RATE = 16_000
PIECE_S = 0.02
PIECE = 2 * round(PIECE_S * RATE)
REPORTED = {
    frames.TranscriptionFrame: "transcript",
    frames.TTSTextFrame: "words",
    frames.BotStartedSpeakingFrame: "speaking",
    frames.BotStoppedSpeakingFrame: "silent",
    frames.ErrorFrame: "error",
}


def report(kind, text=""):
    print(json.dumps([kind, text]), flush=True)


class Reporter(BaseObserver):
    def __init__(self):
        super().__init__()
        self._seen = set()

    async def on_push_frame(self, data):
        frame = data.frame
        kind = REPORTED.get(type(frame))
        is_echo = kind in ("speaking", "silent") and data.direction.name == "UPSTREAM"
        if kind and not is_echo and frame.id not in self._seen:
            self._seen.add(frame.id)
            report(kind, getattr(frame, "text", None) or getattr(frame, "error", ""))


class Speaker(BaseOutputTransport):
    async def start(self, frame):
        await super().start(frame)
        await self.set_transport_ready(frame)

    async def write_audio_frame(self, frame):
        await asyncio.sleep(frame.num_frames / frame.sample_rate)
        return True


async def weather(params: FunctionCallParams, city: str):
    """Get the weather.

    Args:
        city: Where.
    """
    report("call", city)
    await params.result_callback({"sky": "rain"})


async def stream(worker, unsaid):
    loop = asyncio.get_running_loop()
    due = loop.time()
    while True:
        piece = bytes(unsaid[:PIECE]).ljust(PIECE, b"\0")
        del unsaid[:PIECE]
        await worker.queue_frame(frames.InputAudioRawFrame(piece, RATE, 1))
        await asyncio.sleep((due := due + PIECE_S) - loop.time())


async def main(url, token, detector, tools=None):
    is_local = detector == "client"
    heard = events.AudioInput(
        transcription=events.InputAudioTranscription(),
        turn_detection=False if is_local else events.SemanticTurnDetection(),
    )
    settings = OpenAIRealtimeLLMService.Settings(
        system_instruction="You are a voice assistant. Answer in plain sentences.",
        session_properties=events.SessionProperties(audio=events.AudioConfiguration(input=heard)),
    )
    llm = OpenAIRealtimeLLMService(api_key=token, base_url=url, settings=settings)
    greeting = [{"role": "user", "content": "Say hello."}]
    user, assistant = LLMContextAggregatorPair(
        LLMContext(greeting, tools=[weather]) if tools else LLMContext(greeting),
        user_params=LLMUserAggregatorParams(vad_analyzer=SileroVADAnalyzer() if is_local else None),
    )
    worker = PipelineWorker(
        Pipeline([user, llm, Speaker(TransportParams(audio_out_enabled=True)), assistant]),
        params=PipelineParams(audio_in_sample_rate=RATE),
        observers=[Reporter()],
        enable_rtvi=False,
    )
    runner = WorkerRunner()
    await runner.add_workers(worker)
    running = asyncio.create_task(runner.run())
    await worker.queue_frame(frames.LLMRunFrame())
    streaming = asyncio.create_task(stream(worker, unsaid := bytearray()))
    while line := await asyncio.to_thread(sys.stdin.readline):
        unsaid += Path(line.strip()).read_bytes()
    streaming.cancel()
    await worker.cancel()
    await running


asyncio.run(main(*sys.argv[1:]))
