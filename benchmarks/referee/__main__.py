"""Times voiced beside a peer, as a listener in the room would. Prints JSON.

python -m benchmarks.referee open|push-to-talk CLIPS... [--runs 3]

CLIPS are recordings, or .tsv tables of them. docs/performance.md has the columns and the figures.
"""

import argparse
import json
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

import soundfile

from benchmarks.referee import assistants, clips
from benchmarks.referee.room import Room, summarise
from benchmarks.referee.sound_card import RATE, process, sound_card
from tests.support.llm_servers import RealOllama
from voiced.errors import VoicedError

CHAT_MODEL = "smollm2-360m"


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("mode", choices=["open", "push-to-talk"])
    add("clips", nargs="+", type=Path)
    add("--runs", type=int, default=3, help="each has the clips in another order")
    add("--limit", type=int, help="use only the first N clips")
    add("--only", choices=["voiced", "peer"])
    add("--voiced", default=str(Path(sys.executable).with_name("voiced")), help="its program")
    add("--prompt", type=Path, default=Path(__file__).with_name("system-prompt.txt"))
    add("--barge-in", action="store_true", help="say each clip again over its reply")
    add("--echo-db", type=float, help="leak the speaker into the microphone at this gain")
    add("--busy", action="store_true", help="keep one core busy meanwhile")
    add("--save", type=Path, help="a folder for the logs, and a WAV file of each reply")
    return parser.parse_args()


def run(name, said, args, folder):
    """One assistant hears every clip, on a server and a sound card that start afresh."""
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ollama = stack.enter_context(RealOllama(scratch, CHAT_MODEL))
        prompt = args.prompt.read_text(encoding="utf-8").strip()
        bench = assistants.Bench(args.mode != "open", ollama.url, ollama.model, prompt)
        is_peer = name == "peer"
        assistant = (
            assistants.peer(bench) if is_peer else assistants.voiced(bench, args.voiced, scratch)
        )
        env = stack.enter_context(sound_card(str(scratch), args.echo_db))
        env["XDG_STATE_HOME"] = str(scratch)
        log = stack.enter_context((folder / "log").open("w"))
        output = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        child = stack.enter_context(process(assistant.command, env=env, **output))
        if args.busy:
            stack.enter_context(process([sys.executable, "-c", "while True: pass"]))

        def on_key(held):
            if bench.keyed:
                command = assistant.press if held else assistant.release
                subprocess.Popen(command, shell=True, env=env | {"PID": str(child.pid)}, **output)

        room = Room(stack, env, on_key)
        level = clips.KEY_HELD if bench.keyed else clips.SPEAKING
        if not comes_up(child, room, said[0], level):
            sys.exit(f"{name} never answered. Its log:\n{(folder / 'log').read_text()}")
        play = room.interrupt if args.barge_in else room.ask
        turns = []
        for clip in said:
            turns.append(play(clip.name, clip.frames(), level))
            print(json.dumps({"assistant": name, **asdict(turns[-1])}), file=sys.stderr)
            if args.save and turns[-1].reply_ms:
                soundfile.write(folder / f"{len(turns):02}.wav", room.last_reply, RATE)
    return summarise(turns)


def comes_up(child, room, clip, level):
    """The first answered turn shows that the assistant is up. It is not counted."""
    for _ in range(8):
        time.sleep(4)
        if child.poll() is not None:
            return False
        if room.ask(clip.name, clip.frames(), level).latency_ms is not None:
            return True
    return False


def medians(runs):
    known = {key: [run[key] for run in runs if run[key] is not None] for key in runs[0]}
    return {key: statistics.median(values) for key, values in known.items() if values}


def main():
    args = arguments()
    if not shutil.which("ollama"):
        sys.exit("Both sides answer through Ollama; put it on PATH.")
    said = clips.load(args.clips)[: args.limit]
    runs = {name: [] for name in ([args.only] if args.only else ["voiced", "peer"])}
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(args.runs):
            random.Random(number).shuffle(said)
            for name in runs:  # in turn, since a machine's speed drifts
                folder = (args.save or Path(scratch)) / f"{name}-{number + 1}"
                folder.mkdir(parents=True, exist_ok=True)
                runs[name].append(run(name, said, args, folder))
    result = {name: medians(each) for name, each in runs.items()}
    if not args.only and all(each.get("p50_ms") for each in result.values()):
        result["speedup"] = round(result["peer"]["p50_ms"] / result["voiced"]["p50_ms"], 2)
    print(json.dumps({**result, "runs": runs}))


if __name__ == "__main__":
    try:
        main()
    except (VoicedError, OSError) as error:
        sys.exit(str(error))
