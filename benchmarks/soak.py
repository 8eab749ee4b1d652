"""Many turns through the real daemon and the embedded server, among stops and kills.

python -m benchmarks.soak --turns 1000

Whisper, Piper, the sound server and the language model (the tests' small one) are all real. Several
clients ask at once, and timers ring meanwhile. The run has three stretches:

  crashes  the daemon is killed, besides the faults of the next stretch
  faults   one daemon, whose child processes are stopped or killed, as is the sound server
  calm     no faults, so that the children's memory can be judged too

Prints JSON, and exits with status 1 if anything was lost or kept growing.
"""

import argparse
import asyncio
import json
import os
import random
import re
import signal
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count, cycle, pairwise, product

import psutil

from tests.support.clips import clip, says
from tests.support.daemon import SMALL, Daemon
from tests.support.sound_server import SoundServer, wait_until
from voiced import paths
from voiced.control import client, remote_turn
from voiced.errors import VoicedError
from voiced.events import Token

SETTINGS = SMALL | {
    "VOICED_LLM__CONTEXT_TOKENS": "2048",  # it fills often, so that summaries are part of the run
    "NUMPY_MADVISE_HUGEPAGE": "0",  # huge pages would move the memory readings in steps of 2 MB
}
CLIENTS = 4
PATIENCE_S = 120
CHILD_FAULTS = list(product(("server", "microphone", "speaker"), ("SIGSTOP", "SIGKILL")))
FAULTS = [*CHILD_FAULTS, ("sound server", "SIGKILL")]
CRASH = ("daemon", "SIGKILL")
TIMER_NAMES = [
    f"{colour} {thing}"
    for colour, thing in product(
        ("red", "green", "blue", "brown", "black", "white", "yellow", "purple"),
        ("tea", "rice", "bread", "pasta", "soup", "cake", "laundry", "oven"),
    )
]
# How far the last reading may exceed the first. A leak of one a fault, or of 20 kB a turn, is more.
ALLOWED_GROWTH = {"threads": 2, "descriptors": 2, "tasks": 2, "memory_mb": 7, "children_mb": 15}


class SoakError(Exception):
    """The run cannot go on."""


class Soak:
    def __init__(self, room, seed):
        self.turns = 0
        self.counts = Counter()
        self.errors = Counter()  # the clear ones, which clients got during a fault
        self.problems = []
        self._room = room
        self._chance = random.Random(seed)
        self._numbers = count(1)
        self._timer_names = cycle(TIMER_NAMES)
        self._timers_set = Counter()
        self._last_stored = ""  # the latest question that was seen in history.json
        self._mutes = cycle((True, False))
        self._daemons = []
        self._running = ExitStack()

    def __enter__(self):
        self._start_daemon()
        self._ask("Set a soak timer for 5 hours")
        return self

    def __exit__(self, *_):
        self._running.close()

    @property
    def _daemon(self):
        return self._daemons[-1]

    def run_until(self, turns, faults=()):
        """Rounds of questions, with the faults spread evenly among them."""
        step = (turns - self.turns) / (len(faults) + 1)
        for fault in faults:
            self._calm_rounds(self.turns + step - CLIENTS - 2)
            self._faulty_round(*fault)
        self._calm_rounds(turns)

    def usage(self):
        """Taken at rest, after the daemon's own collection."""
        self._await_timers()
        self._expect(lambda: self._daemon.state == "idle", "the daemon to come to rest")
        process = self._daemon.process
        time.sleep(3)
        readings = []
        for _ in range(3):  # the least of several, since a summary may be under way
            children = sum(child.memory_info().rss for child in process.children())
            readings.append(
                {
                    "threads": process.num_threads(),
                    "descriptors": process.num_fds(),
                    "tasks": client.request("status")["tasks"],
                    "memory_mb": round(process.memory_info().rss / 1e6, 1),
                    "children_mb": round(children / 1e6, 1),
                }
            )
            time.sleep(1)
        return {"turn": self.turns} | {key: min(r[key] for r in readings) for key in readings[0]}

    def finish(self):
        """One last crash, after which everything must still be there."""
        self._faulty_round(*CRASH)
        self._await_timers()
        if "soak" not in self._ask("timer status"):
            self._problem("the long timer is lost")
        for line in (line for daemon in self._daemons for line in daemon.log):
            if "Traceback" in line or "never retrieved" in line:
                self._problem(f"the log says: {line.strip()}")

    def log_tail(self):
        return "".join(self._daemon.log[-40:]) if self._daemons else ""

    def _calm_rounds(self, turns):
        while self.turns < turns:
            self._stop_timers()
            kind = self._chance.choices(["typed", "timer", "spoken", "dropped"], [80, 8, 4, 8])[0]
            if kind == "spoken":
                self._spoken_turn()
            elif kind == "timer":
                self._set_timer()
            elif kind == "dropped":
                self._dropped_turn()
            else:
                self._round(self._chance.randint(1, CLIENTS), aloud=self._chance.random() < 0.05)

    def _faulty_round(self, part, signal_name):
        """The fault strikes with questions under way and a timer running."""
        print(f"turn {self.turns}: {signal_name} for the {part}", file=sys.stderr)
        self.counts[f"{signal_name} {part}"] += 1
        self._round(1)
        self._set_timer()
        if part == "daemon":
            self._crash()
        elif part == "sound server":
            self._round(CLIENTS, aloud=True, strike=self._room.restart)
        else:
            child = self._child(part)
            number = signal.Signals[signal_name]
            self._round(CLIENTS, aloud=part == "speaker", strike=lambda: child.send_signal(number))
            self._expect(lambda: not child.is_running(), f"the {part} to be replaced")
        self._expect(lambda: self._room.microphone_is_open, "the microphone to open")
        self._spoken_turn()

    def _crash(self):
        muted = next(self._mutes)
        remembered = self._last_stored
        summary = _stored_summary()
        if muted:
            client.request("mute")
        children = self._daemon.process.children()
        self._round(CLIENTS, strike=self._daemon.process.kill)
        self._running.close()
        self._expect(lambda: not any(map(_is_alive, children)), "the daemon's children to end")
        self._start_daemon()
        if client.request("status")["muted"] != muted:
            self._problem(f"muted was {muted} before a crash, and is not now")
        if muted and self._room.microphone_is_open:
            self._problem("the microphone is open although muted")
        self._round(1)  # so that the new daemon writes the file
        is_summarised = _stored_summary() not in ("", summary)
        if remembered not in _stored_history() and not is_summarised:
            self._problem(f"{remembered!r} is not in the history after a crash")
        client.request("unmute")

    def _round(self, clients, *, aloud=False, strike=None):
        """Clients ask at once. Each must get its own answer, or with a `strike` a clear error."""
        questions = [self._question() for _ in range(clients)]
        with ThreadPoolExecutor(clients) as threads:
            asking = [
                threads.submit(self._try, question, aloud and question is questions[0])
                for question in questions
            ]
            if strike:
                time.sleep(self._chance.uniform(0.05, 0.5))
                strike()
        self.turns += clients
        for question, asked in zip(questions, asking, strict=True):
            if not (error := asked.result()):
                self.counts["answered"] += 1
                if not strike:
                    self._expect_stored(question)
            elif strike and "unforeseen" not in error:
                self.errors[error] += 1
            else:
                self._problem(f"{question!r} failed: {error}")

    def _expect_stored(self, question):
        self._expect(lambda: question in _stored_history(), f"{question!r} to be stored")
        self._last_stored = question

    def _question(self):
        return f"What is {next(self._numbers)} plus {self._chance.randint(1, 9)}?"

    def _try(self, question, aloud):
        """The error, if there is one."""
        try:
            self._ask(question, aloud=aloud)
        except VoicedError as error:
            return str(error)
        return None

    def _ask(self, text, *, aloud=False):
        try:
            *tokens, ended = asyncio.run(asyncio.wait_for(_events(text, aloud), PATIENCE_S))
        except TimeoutError:
            raise SoakError(f"{text!r} got neither an answer nor an error") from None
        streamed = "".join(token.text for token in tokens)
        is_own = ended.transcript == text and {token.turn for token in tokens} == {ended.turn}
        is_whole = ended.truncated or not ended.interrupted
        if not (is_own and is_whole and streamed.split() == ended.reply.split()):
            self._problem(f"{text!r} got {streamed!r} and {ended}")
        return ended.reply

    def _dropped_turn(self):
        """A client that goes away in mid-turn."""
        patience_s = self._chance.choice([0.01, 0.05, 0.15])
        with suppress(TimeoutError):
            asyncio.run(asyncio.wait_for(_events(self._question(), False), patience_s))
        self.turns += 1
        self.counts["dropped"] += 1

    def _spoken_turn(self):
        self._await_timers()  # the key would cut one short
        self._expect(lambda: self._daemon.state == "idle", "the daemon to come to rest")
        before = len(self._daemon.seen("Transcript"))
        client.request("press")
        self._room.say(clip("capital"))
        client.request("release")
        self._expect(lambda: self._daemon.state in ("speaking", "idle"), "a spoken reply")
        heard = [event["text"] for event in self._daemon.seen("Transcript")[before:]]
        if self._daemon.state != "speaking" or not any(says(each, "capital") for each in heard):
            self._problem(f"a spoken question was heard as {heard}, and got no reply")
        client.request("stop")
        self.turns += 1
        self.counts["spoken"] += 1

    def _set_timer(self):
        name = next(self._timer_names)
        reply = self._ask(f"Set a {name} timer for 1 second")
        if f"{name} timer is set" in reply:
            self._timers_set[name] += 1
        else:
            self._problem(f"setting the {name} timer gave {reply!r}")
        self.turns += 1
        self.counts["timers"] += 1

    def _timers_rung(self):
        spoken = " ".join(e["text"] for daemon in self._daemons for e in daemon.seen("Token"))
        return Counter(re.findall(r"The (\w+ \w+) timer (?:is done|ran out)", spoken))

    def _stop_timers(self):
        """Stop those that have rung. Whether only the long one is left."""
        names = [alert["name"] for alert in client.request("status")["alerts"]]
        for name in names:
            if name != "soak" and self._timers_rung()[name] >= self._timers_set[name]:
                self._ask(f"Stop the {name} timer")
        return len(names) == 1

    def _await_timers(self):
        self._expect(self._stop_timers, "timers to ring")
        rung = self._timers_rung()
        for name in self._timers_set - rung:
            self._problem(f"the {name} timer never rang")
        self._timers_set &= rung

    def _child(self, part):
        if part == "server":
            [server] = self._daemon.child("embedded_process")
            return server
        recording = self._room.pactl("list", "source-outputs")
        [driver] = [
            each
            for each in self._daemon.child("device.driver")
            if (f'process.id = "{each.pid}"' in recording) == (part == "microphone")
        ]
        return driver

    def _start_daemon(self):
        self._daemons.append(self._running.enter_context(Daemon(self._room.env | SETTINGS)))

    def _expect(self, condition, what):
        try:
            wait_until(condition, PATIENCE_S)
        except AssertionError:
            raise SoakError(f"waited in vain for {what}") from None

    def _problem(self, text):
        self.problems.append(f"turn {self.turns}: {text}")
        print(self.problems[-1], file=sys.stderr)


async def _events(text, aloud):
    async with remote_turn.start("ask", text=text, silent=not aloud, only=[Token.__name__]) as turn:
        return [event async for event in turn.events()]


def _stored_history():
    with suppress(FileNotFoundError):
        return (paths.state_dir() / "history.json").read_text()
    return ""


def _stored_summary():
    return json.loads(_stored_history())["conversations"]["default"]["summary"]


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def growth(usage):
    """The daemon is judged from the first reading on, and its children in the calm.

    One step in the daemon's memory is excused: ONNX Runtime's arena doubles when a sentence is
    longer than any before it, and then stays. A leak shows between the other readings too.
    """
    for key, allowed in ALLOWED_GROWTH.items():
        values = [reading[key] for reading in (usage[-3:] if key == "children_mb" else usage)]
        steps = [after - before for before, after in pairwise(values)]
        excused = max(0, *steps) if key == "memory_mb" else 0
        if sum(steps) - excused > allowed:
            yield f"{key} kept growing: {values}"


def run(soak, turns, usage):
    soak.run_until(0.15 * turns, [CRASH, FAULTS[0], CRASH])
    # Every fault happens before the first reading, since each loads code when it first does.
    for share, faults in ((0.35, FAULTS), (0.5, FAULTS), (0.65, FAULTS if turns >= 500 else ())):
        soak.run_until(share * turns, faults)
        usage.append(soak.usage())
    for share in (0.76, 0.88, 1):
        soak.run_until(share * turns)
        usage.append(soak.usage())
    soak.finish()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1000, help="at least this many")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    began = time.monotonic()
    usage = []
    with tempfile.TemporaryDirectory() as scratch, SoundServer() as room:
        for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"):
            os.environ[name] = tempfile.mkdtemp(dir=scratch)
        with Soak(room, args.seed) as soak:
            try:
                run(soak, args.turns, usage)
                failures = list(growth(usage))
            except (SoakError, VoicedError) as error:
                failures = [f"turn {soak.turns}: {error}"]
    problems = [*soak.problems, *failures]
    if problems:
        print(soak.log_tail(), file=sys.stderr)
    result = {
        "turns": soak.turns,
        "minutes": round((time.monotonic() - began) / 60, 1),
        "counts": soak.counts,
        "errors": soak.errors,
        "usage": usage,
        "problems": problems,
    }
    print(json.dumps(result))
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
