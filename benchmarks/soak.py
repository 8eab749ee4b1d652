"""Many turns through the real daemon, among interruptions, key bounces, faults and kills.

python -m benchmarks.soak --turns 1000

Whisper, Piper and the sound server are real; the language model's server is scripted, so that it
can misbehave. Prints JSON. A hang ends it with a failed assertion.
"""

import argparse
import asyncio
import json
import os
import random
import tempfile
import time
from collections import Counter
from contextlib import suppress

from tests.support.clips import clip
from tests.support.daemon import Daemon
from tests.support.llm_servers import Answer, ScriptedServer
from tests.support.sound_server import SoundServer, wait_until
from voiced.cli.turns import outcome
from voiced.control import client, remote_turn
from voiced.errors import VoicedError

REPLIES = ["Yes.", "It costs $3.50, so **no**.", "One moment. Here is a rather longer sentence."]
FAULTS = [{"end": "cut"}, {"end": "error"}, {"end": "stall"}, {"status": 503}, {"status": 401}]


def ask(text, *, silent=False, patience_s=30):
    async def run():
        async with remote_turn.start("ask", text=text, silent=silent) as turn:
            return await outcome(turn)

    return asyncio.run(asyncio.wait_for(run(), patience_s))


def usage(daemon):
    wait_until(lambda: daemon.state == "idle" and len(daemon.process.children()) == 2)
    time.sleep(3)
    status, process = client.request("status"), daemon.process
    return {
        "threads": process.num_threads(),
        "descriptors": process.num_fds(),
        "tasks": status["tasks"],
        "memory_mb": round(process.memory_info().rss / 1e6),
    }


def one_turn(chance, daemon, room, server):
    fault = chance.choice(FAULTS) if chance.random() < 0.1 else {}
    server.answers.clear()
    server.answers.append(Answer((chance.choice(REPLIES), " "), **fault))
    kind = chance.choices(["typed", "spoken", "driver", "sound"], [75, 22, 2, 1])[0]
    if kind == "spoken":
        for command in ["press", "release"] * chance.choice([0, 0, 2]) + ["press"]:
            client.request(command)
        room.say(clip("yes"))
        client.request("release")
        time.sleep(chance.uniform(0, 0.6))
        client.request("stop")
        return kind
    with suppress(VoicedError, TimeoutError):
        ask(f"Question {chance.random()}", patience_s=chance.choice([0.02, 0.1, 0.2, 0.3, 1]))
    if kind == "driver":
        for child in daemon.process.children()[:1]:
            child.kill()
    elif kind == "sound":
        room.restart()
    return kind


def soak(args, room, server):
    chance, kinds, figures = random.Random(args.seed), Counter(), {}
    env = room.env | {"VOICED_LLM__URL": server.url, "VOICED_LLM__TIMEOUT_SECONDS": "2"}
    with Daemon(env) as daemon:
        ask("Set a soak timer for 5 hours", silent=True)
        for number in range(1, args.turns + 1):
            kinds[one_turn(chance, daemon, room, server)] += 1
            wait_until(lambda: daemon.state == "idle")
            if number % (args.turns // 5) == 0:
                figures[number] = usage(daemon)
        server.answers.clear()
        ask("Remember the marmalade.", silent=True)
        time.sleep(1)
    unforeseen = [line for line in daemon.log if "Traceback" in line or "never retrieved" in line]
    with Daemon(env):  # the first one was killed
        timer = ask("timer status", silent=True).reply
        ask("And?", silent=True)
    return {
        "kinds": kinds,
        "turns_ended": len(daemon.seen("TurnEnded")),
        "failures": len(daemon.seen("Failure")),
        "tracebacks": len(unforeseen),
        "after_turns": figures,
        "timer_kept": "soak" in timer,
        "history_kept": "marmalade" in json.dumps(server.questions[-1]),
    }


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, SoundServer() as room:
        os.environ["XDG_STATE_HOME"] = os.environ["XDG_RUNTIME_DIR"] = scratch
        async with ScriptedServer() as server:
            print(json.dumps(await asyncio.to_thread(soak, args, room, server)))


if __name__ == "__main__":
    asyncio.run(main())
