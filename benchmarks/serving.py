"""Latency and memory of `voiced serve`, while several clients talk to it at once.

python -m benchmarks.serving CLIPS... [--config FILE] [--mode manual vad] [--clients 1 2 4 8]

The clips are given as to benchmarks.referee. Each client says every one at real-time pace over the
Realtime socket, and the next when the reply is over. It plays what it is sent without delay.

  vad     the microphone is always on; latency counts from the end of speech
  manual  audio goes from 300 ms before the speech to 150 ms after; latency counts from the commit

Latency ends at the first sample above -40 dBFS. A turn with such a sample before its end is a
cut-in, and has no latency. Unlike the referee's, it includes no sound card's buffers. Each line of
JSON comes from a new server. `session_mb` is how much it grew for each client, from after a
warm-up to after the last turn, with all still connected.
"""

import argparse
import asyncio
import base64
import json
import math
import random
import sys
import tempfile
import time
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import numpy as np
import soxr

from benchmarks.referee import assistants, sound_card
from benchmarks.referee.__main__ import CHAT_MODEL
from benchmarks.referee.clips import KEY_LAG_S, KEY_LEAD_S, load
from benchmarks.referee.room import AUDIBLE, ROOM_NOISE
from tests.support.llm_servers import RealOllama
from tests.support.server import Served
from voiced.pcm import as_pcm16

RATE = 24_000
PACKET = RATE // 50
QUIET_S = 1.5  # after a reply
PATIENCE_S = 30
SETTLE_S = 3  # the server gives memory back once it is idle


@dataclass(frozen=True)
class Clip:
    name: str
    samples: np.ndarray  # from KEY_LEAD_S before the speech to half a second after
    speech_end_s: float


def as_sent(clip):
    samples = soxr.resample(clip.frames()[:, 0], sound_card.RATE, RATE)
    return Clip(clip.name, samples, KEY_LEAD_S + clip.end_s - clip.start_s)


class Client:
    """A microphone and a speaker on one socket. Times are on the monotonic clock."""

    def __init__(self, socket, is_manual, seed):
        self.errors = []
        self._socket, self._is_manual = socket, is_manual
        self._noise = np.random.default_rng(seed)
        self._captured_until = time.monotonic()
        self._plays_until = 0.0
        self._sounds = []  # the first and the last audible moment of each piece
        self._responses = 0  # in progress

    async def configure(self):
        detection = None if self._is_manual else {"type": "server_vad"}
        session = {"type": "realtime", "audio": {"input": {"turn_detection": detection}}}
        await self._send("session.update", session=session)
        while (event := await self._socket.receive_json())["type"] != "session.updated":
            if event["type"] == "error":
                sys.exit(event["error"]["message"])

    async def listen(self):
        async for message in self._socket:
            event, now = message.json(), time.monotonic()
            match event["type"]:
                case "response.output_audio.delta":
                    self._play(np.frombuffer(base64.b64decode(event["delta"]), "<i2") / 32768, now)
                case "input_audio_buffer.speech_started":  # a client drops what it has not played
                    self._sounds = [(a, min(b, now)) for a, b in self._sounds if a < now]
                    self._plays_until = now
                case "response.created":
                    self._responses += 1
                case "response.done":
                    self._responses -= 1
                    if event["response"]["status"] == "failed":
                        self.errors.append(event["response"]["status_details"])
                case "error":
                    self.errors.append(event["error"])

    async def converse(self, clips, delay_s=0.0):
        self._captured_until = time.monotonic()
        await self._capture(np.zeros(round((1 + delay_s) * RATE), "f4"), send=not self._is_manual)
        return [await self._ask(clip) for clip in clips]

    async def _ask(self, clip):
        self._sounds = []
        end_s = clip.speech_end_s + (KEY_LAG_S if self._is_manual else 0)
        end = self._captured_until + end_s
        await self._capture(clip.samples[: round(end_s * RATE) if self._is_manual else None])
        if self._is_manual:
            await self._send("input_audio_buffer.commit")
            await self._send("response.create")
        while self._responses or self._captured_until < self._reply_over_at(end):
            await self._capture(np.zeros(PACKET, "f4"), send=not self._is_manual)
        first = self._sounds[0][0] if self._sounds else math.inf
        latency_ms = round(1000 * (first - end)) if end <= first < math.inf else None
        turn = {"clip": clip.name, "latency_ms": latency_ms, "cut_in": bool(first < end)}
        print(json.dumps(turn), file=sys.stderr)
        return turn

    def _reply_over_at(self, end):
        last = self._sounds[-1][1] if self._sounds else 0
        return last + QUIET_S if last > end else end + PATIENCE_S

    async def _capture(self, samples, send=True):
        """A packet is sent once its last sample has been spoken."""
        for start in range(0, len(samples), PACKET):
            packet = samples[start : start + PACKET]
            self._captured_until += len(packet) / RATE
            audio = as_pcm16(packet + self._noise.normal(0, ROOM_NOISE, len(packet)))
            await asyncio.sleep(self._captured_until - time.monotonic())
            if self._socket.closed:
                sys.exit(f"The server closed a connection: {self.errors}")
            if send:
                await self._send(
                    "input_audio_buffer.append", audio=base64.b64encode(audio).decode()
                )

    def _play(self, samples, now):
        start = max(now, self._plays_until)
        self._plays_until = start + len(samples) / RATE
        if len(audible := np.flatnonzero(np.abs(samples) > AUDIBLE)):
            self._sounds.append((start + audible[0] / RATE, start + audible[-1] / RATE))

    async def _send(self, kind, **fields):
        await self._socket.send_json({"type": kind, **fields})


async def connect(stack, served, mode, seed):
    headers = {"Authorization": f"Bearer {served.token}"}
    http = await stack.enter_async_context(aiohttp.ClientSession(headers=headers))
    socket = await stack.enter_async_context(http.ws_connect(f"{served.url}/v1/realtime"))
    client = Client(socket, mode == "manual", seed)
    await client.configure()
    stack.callback(asyncio.create_task(client.listen()).cancel)
    return client


def megabytes(*processes):
    return sum(process.memory_info().rss for process in processes) / 1e6


async def measure(served, clips, mode, count):
    async with AsyncExitStack() as stack:
        first = await connect(stack, served, mode, 0)
        [turn] = await first.converse([max(clips, key=_length)])
    if turn["latency_ms"] is None and not turn["cut_in"]:
        sys.exit(f"The server did not answer. {first.errors} Its log:\n{served.log}")
    await asyncio.sleep(SETTLE_S)
    idle_mb = megabytes(served.process)
    rng = random.Random(0)
    async with AsyncExitStack() as stack:
        clients = [await connect(stack, served, mode, seed) for seed in range(count)]
        # Each begins with another clip and at another moment, as people would.
        firsts = [number * len(clips) // count for number in range(count)]
        talks = [
            client.converse(clips[first:] + clips[:first], rng.uniform(0, 5) if number else 0)
            for number, (client, first) in enumerate(zip(clients, firsts, strict=True))
        ]
        turns = [turn for talk in await asyncio.gather(*talks) for turn in talk]
        async with AsyncExitStack() as passing:  # it gives memory back when a session has ended
            await connect(passing, served, mode, 0)
        await asyncio.sleep(SETTLE_S)
        grown_mb = megabytes(served.process) - idle_mb
    latencies = [turn["latency_ms"] for turn in turns if turn["latency_ms"] is not None]
    cut_ins = sum(turn["cut_in"] for turn in turns)
    errors = [error for client in clients for error in client.errors]
    for error in errors:
        print(json.dumps(error), file=sys.stderr)
    return {
        "mode": mode,
        "clients": count,
        "turns": len(turns),
        "unanswered": len(turns) - len(latencies) - cut_ins,
        "cut_in": cut_ins,
        "errors": len(errors),
        **{f"p{q}_ms": round(np.percentile(latencies, q)) if latencies else None for q in (50, 90)},
        "session_mb": round(grown_mb / count, 1),
        "idle_mb": round(idle_mb),
        "embedded_server_mb": round(megabytes(*served.process.children())),
    }


def _length(clip):
    return len(clip.samples)


def referees_config(stack, count):
    """The daemon's settings in benchmarks.referee, so that the two figures can be compared."""
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    ollama = stack.enter_context(RealOllama(folder, CHAT_MODEL, OLLAMA_NUM_PARALLEL=f"{count}"))
    prompt = Path(assistants.__file__).with_name("system-prompt.txt").read_text(encoding="utf-8")
    bench = assistants.Bench(False, ollama.url, ollama.model, prompt.strip())
    return assistants.voiced(bench, "voiced", folder).command[-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("clips", nargs="+", type=Path, help="recordings, or .tsv tables of them")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--config", type=Path, help="the server's settings")
    which.add_argument("--as-referee", action="store_true", help="use its settings and Ollama")
    parser.add_argument("--mode", nargs="+", choices=("manual", "vad"), default=["manual", "vad"])
    parser.add_argument("--clients", nargs="+", type=int, default=[1, 2, 4, 8])
    parser.add_argument("--limit", type=int, help="use only the first N clips")
    args = parser.parse_args()
    clips = [as_sent(clip) for clip in load(args.clips)[: args.limit]]
    random.Random(0).shuffle(clips)  # as in the referee's first run: a reply depends on its history
    for mode in args.mode:
        for count in args.clients:
            env = {
                "VOICED_SERVER__GRANTS": '["system_prompt", "context_files"]',  # as in the daemon
                "VOICED_SERVER__MAX_SESSIONS": f"{count + 1}",
                "VOICED_SERVER__CACHE_SLOTS": f"{count}",
            }
            with ExitStack() as stack:
                config = referees_config(stack, count) if args.as_referee else args.config
                options = ["--host", "127.0.0.1", *(["--config", config] if config else [])]
                served = stack.enter_context(Served(env, *options))
                print(json.dumps(asyncio.run(measure(served, clips, mode, count))), flush=True)


if __name__ == "__main__":
    main()
