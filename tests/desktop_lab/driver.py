"""Drives the lab as a user would: logs in, presses keys, speaks, and listens to the speakers."""

import json
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT

LAB = Path(__file__).with_name("lab")
VOICED = "voiced/.venv/bin/voiced"  # for looking on, whichever installation is the daemon
TIMEOUT = 120


class CheckFailedError(Exception):
    pass


def require(condition, complaint):
    if not condition:
        raise CheckFailedError(complaint)


def wait_for(what, condition, timeout=TIMEOUT):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        require(time.monotonic() < deadline, f"gave up waiting for {what}")
        time.sleep(0.3)
    return result


def lab(*arguments, check=True):
    """What the command printed, on both streams."""
    done = subprocess.run(
        [LAB, *arguments],
        stdin=DEVNULL,
        stdout=PIPE,
        stderr=STDOUT,
        text=True,
        timeout=10 * TIMEOUT,
    )
    require(not (check and done.returncode), f"`lab {' '.join(arguments)}` failed: {done.stdout}")
    return done.stdout.strip()


def shell(command, check=True):
    """Runs a command in the user's login shell."""
    return lab("run", "bash", "-lc", command, check=check)


def keys(steps):
    return lab("keys", *steps.split())


def status():
    """Empty while no daemon runs."""
    printed = lab("run", VOICED, "status", "--json", check=False)
    return json.loads(printed) if printed.startswith("{") else {}


def is_running(pattern):
    return bool(lab("root", "pgrep", "-f", pattern, check=False))


@dataclass(frozen=True)
class Exchange:
    transcript: str
    reply: str
    heard: str  # what the speakers played, transcribed
    listening_ms: float  # from the `mark` step until voiced stopped listening
    speaking_ms: float  # and until it began to speak


class Login:
    """A desktop session, with a quiet room in the microphone and the daemon's events on record."""

    def __init__(self, desktop):
        self.desktop = desktop
        self._events = []
        self._watch = None

    def log_in(self):
        lab("login", self.desktop)
        wait_for("the sound server", lambda: "room" in shell("pactl list short sinks", check=False))
        if not is_running("^pacat"):
            self.launch("hiss", "sh -c 'pacat -d room --volume=5000 --channels=1 </dev/urandom'")
        if self.desktop == "gnome":
            overview = "busctl --user get-property org.gnome.Shell /org/gnome/Shell org.gnome.Shell"

            def overview_is(state):
                return state in shell(f"{overview} OverviewActive", check=False)

            wait_for("GNOME's overview", lambda: overview_is("true"))
            wait_for("it to close", lambda: not keys("esc") and overview_is("false"))

    def launch(self, name, command):
        """Starts a program in a unit named as the desktop would name it."""
        shell(f"systemd-run --user -q --collect --unit=app-{name}@lab {command}")

    def _follow_events(self):
        """Keeps one `voiced watch` running. It ends with the user's last login."""
        if self._watch and self._watch.poll() is None:
            return
        command = [LAB, "run", VOICED, "watch", "--json"]
        self._watch = watch = subprocess.Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL)

        def collect():
            for line in watch.stdout:
                if watch is self._watch:  # an earlier one can outlive its `lab run`
                    self._events.append((time.monotonic(), json.loads(line)))

        self._events.clear()
        threading.Thread(target=collect, daemon=True).start()
        wait_for("`voiced watch`", lambda: self._events)

    def speak(self, steps):
        """Performs the steps, and gives the time of their mark and the events of the turn."""
        wait_for("voiced to be idle", lambda: status().get("state") == "idle")
        self._follow_events()
        lab("run", VOICED, "reset")
        self._events.clear()
        mark = float(keys(steps))

        def states():
            return [event["state"] for _, event in self._events if "state" in event]

        wait_for("the key to start a turn", lambda: "listening" in states(), timeout=10)
        wait_for("the turn to end", lambda: states()[-1] == "idle")
        return mark, list(self._events)

    def ask(self, steps):
        self.launch("recorder", "parecord -d speakers.monitor --latency-msec=50 /tmp/heard.wav")
        try:
            mark, events = self.speak(steps)
        finally:
            shell("systemctl --user stop app-recorder@lab")
        said = [event["text"] for _, event in events if event["event"] == "Transcript"]
        states = [(at, event["state"]) for at, event in events if "state" in event]
        speaking = [at for at, state in states if state == "speaking"]
        require(len(said) == 1 and speaking, f"no single spoken answer to {said}: {states}")
        last_listening = max(n for n, (_, state) in enumerate(states) if state == "listening")
        return Exchange(
            said[0],
            "".join(event["text"] for _, event in events if event["event"] == "Token"),
            lab("run", VOICED, "transcribe", "/tmp/heard.wav"),
            1000 * (states[last_listening + 1][0] - mark),
            1000 * (speaking[0] - mark),
        )
