"""Kills what the daemon depends on, and times the way back. Prints JSON.

python -m benchmarks.recovery --tries 20

Each try kills one part, while idle or during a reply, and brings it back. A spoken question must
then be answered; it is asked `--after` seconds after the part's return.
"""

import argparse
import json
import os
import tempfile
import time
from contextlib import ExitStack
from itertools import cycle, islice, product
from pathlib import Path

from tests.support.clips import clip, says
from tests.support.daemon import SMALL, Daemon
from tests.support.llm_servers import RealOllama
from tests.support.sound_server import SoundServer, wait_until
from voiced.control import client


def ask(daemon, room):
    """Whether the reply begins; it is left playing."""
    daemon.events.clear()
    client.request("press")
    room.say(clip("capital"))
    client.request("release")
    wait_until(lambda: daemon.state in ("speaking", "idle"), 60)
    heard = [event["text"] for event in daemon.seen("Transcript")]
    return daemon.state == "speaking" and says(heard[0], "capital")


def run(parts, env, room, args):
    tries = []
    with Daemon(room.env | env) as daemon:
        for busy, part in islice(cycle(product((False, True), parts)), args.tries):
            if busy:
                ask(daemon, room)
            parts[part](daemon)
            back = time.monotonic()
            time.sleep(args.after)
            answered = ask(daemon, room)
            seconds = round(time.monotonic() - back, 1)
            tries.append({"part": part, "busy": busy, "answered": answered, "sound_s": seconds})
            client.request("reset")
    return tries


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tries", type=int, default=20)
    parser.add_argument("--after", type=float, default=2.0)
    parser.add_argument("--backend", choices=("embedded", "ollama"), default="embedded")
    args = parser.parse_args()
    with ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory())
        os.environ["XDG_STATE_HOME"] = os.environ["XDG_RUNTIME_DIR"] = scratch
        room = stack.enter_context(SoundServer())
        env = SMALL | {"VOICED_LLM__MAX_TOKENS": "40"}
        parts = {"sound": lambda _: room.restart()}
        if args.backend == "ollama":
            ollama = stack.enter_context(RealOllama(Path(scratch)))
            env |= {"VOICED_LLM__BACKEND": "ollama", "VOICED_LLM__URL": ollama.url}
            env |= {"VOICED_LLM__MODEL": ollama.model}
            parts["ollama"] = lambda _: (ollama.kill(), ollama.start())
        else:
            parts["child"] = lambda daemon: daemon.child("embedded_process")[0].kill()
        tries = run(parts, env, room, args)
    print(json.dumps({"answered": sum(each["answered"] for each in tries), "tries": tries}))


if __name__ == "__main__":
    main()
