"""Times the commands, the HTTP and Wyoming endpoints and the daemon at rest, as lines of JSON.

python -m benchmarks.commands RECORDING... [--parts PART...] [--voiced PATH]

The recordings are joined, and repeated as needed, for the longer inputs. `--voiced` measures
another version, and a command that it lacks gets no time. `service` is left out, since it would
change the user's own.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import httpx
import numpy as np
import soundfile
from wyoming.info import Describe
from wyoming.tts import Synthesize

from tests.support import daemon, server, wyoming_client
from tests.support.clips import TEXTS, clip
from tests.support.desktop_session import SESSION_VARIABLES, xvfb
from tests.support.llm_servers import free_port
from tests.support.sound_server import SoundServer
from voiced import paths
from voiced.audio import files
from voiced.metrics import statistics as turn_statistics
from voiced.pcm import RATE

CONFIG = """
listen.model = "base"
llm = { backend = "embedded", model = "smollm2-360m", temperature = 0, max_tokens = 12 }
"""
AUDIO_S = (5, 60, 600)
WORDS = (12, 120, 1200)
TURNS = (100, 10_000, 100_000)
REST_S = 20
ALONE = (
    *("--version", "status", "config", "models", "cache", "devices", "history"),
    *("completion bash", "models verify", "doctor", "replay", "bench --turns 1"),
    "ask --silent Why is snow white?",
)
WITH_DAEMON = (
    *("status", "history", "press", "release", "toggle", "stop", "mute", "unmute", "reset"),
    *("ask --silent What is 15 percent of 80?", "ask --silent Why is snow white?"),
    *("copy", "address", "confirm"),
)


class Bench:
    def __init__(self, folder, room, recordings, runs):
        self._room = room
        self._folder = folder
        self._runs = runs
        speech = np.concatenate([files.read(file) for file in recordings])
        self._audio = {seconds: folder / f"{seconds}.wav" for seconds in AUDIO_S}
        for seconds, file in self._audio.items():
            soundfile.write(file, np.resize(speech, seconds * RATE), RATE)
        self._texts = {count: " ".join(np.resize(TEXTS["long"].split(), count)) for count in WORDS}

    def alone(self):
        for command in ALONE:
            self._command(*command.split())
        for seconds, file in self._audio.items():
            self._command("transcribe", file, name=f"transcribe, {seconds} s")
        for count, text in self._texts.items():
            self._command(
                "say", "--out", self._folder / "out.wav", text, name=f"say, {count} words"
            )
        self._command("stats", name="stats, 0 turns")
        for stored, count in zip((0, *TURNS), TURNS, strict=False):
            turn_statistics.append(_turns(count - stored))
            self._command("stats", name=f"stats, {count} turns")

    def daemon(self):
        def start():
            with daemon.Daemon({}):
                pass

        self._time("run, until it is ready", start)
        with daemon.Daemon({"VOICED_SERVER__ENABLED": "true", "VOICED_SERVER__PORT": "0"}):
            for command in WITH_DAEMON:
                self._command(*command.split(), name=f"{command}, with a daemon")
            self._time("watch, until its first event", _watch_once)
            for count, text in self._texts.items():
                question = "ask", "--silent", f"Sum this up: {text}"
                self._command(*question, name=f"ask, {count} words, with a daemon", runs=1)

    def endpoints(self):
        began = time.monotonic()
        with server.Served({}) as served:
            _report("serve, until it is ready", ms=round(1000 * (time.monotonic() - began)), runs=1)
            headers = {"Authorization": f"Bearer {served.token}"}
            with httpx.Client(base_url=served.url, headers=headers, timeout=600) as http:
                self._requests(http)

    def wyoming(self):
        port = free_port()
        section = "VOICED_SERVER__WYOMING__"
        address = SimpleNamespace(wyoming=SimpleNamespace(port=port))

        def request(name, exchange, *arguments):
            async def once():
                async with wyoming_client.Client(address) as client:
                    await exchange(client, *arguments)

            self._time(f"wyoming, {name}", lambda: asyncio.run(once()))

        async def until(client, event, kind):
            await client.send(event)
            await client.until(kind)

        env = {"ENABLED": "true", "PORT": str(port), "DETECT_END": "false"}
        with server.Served({section + name: value for name, value in env.items()}):
            request("describe", until, Describe(), "info")
            request("handle", wyoming_client.Client.ask, "Why is snow white?")
            for seconds, file in self._audio.items():
                request(f"asr, {seconds} s", wyoming_client.Client.transcribe, files.read(file))
            for count, text in self._texts.items():
                request(f"tts, {count} words", until, Synthesize(text), "audio-stop")

    def rest(self):
        """After one turn. The language model's process is left out."""
        for mode in ("push-to-talk", "open", "wake"):
            with daemon.Daemon({"VOICED_LISTEN__MODE": mode}) as running:
                daemon.voiced("press")
                self._room.say(clip("capital"))
                daemon.voiced("release")
                running.wait_for("TurnEnded")
                time.sleep(5)
                _report(f"at rest, {mode}", **_usage(running))

    def _requests(self, http):
        def request(name, method, path, **options):
            self._time(name, lambda: http.request(method, path, **options).raise_for_status())

        for path in ("/", "/health", "/v1/models", "/v1/audio/voices"):
            request(path, "GET", path)
        for seconds, file in self._audio.items():
            upload = {"file": (file.name, file.read_bytes())}
            request(
                f"transcriptions, {seconds} s", "POST", "/v1/audio/transcriptions", files=upload
            )
        for count, text in self._texts.items():
            body = {"model": "tts-1", "voice": "alloy", "input": text}
            request(f"speech, {count} words", "POST", "/v1/audio/speech", json=body)

    def _command(self, *arguments, name="", runs=None):
        name = name or " ".join(arguments)

        def run():
            done = daemon.voiced(*arguments, check=False)
            if done.returncode == 2:  # a usage error; 1 may only say that no daemon runs
                raise LookupError(done.stderr.strip().splitlines()[-1][:80])
            if done.returncode:  # or a command that fails early would pass for a quick one
                _report(name, status=done.returncode, said=(done.stderr or done.stdout)[-200:])

        self._time(name, run, runs)

    def _time(self, name, work, runs=None):
        """The median. What takes over ten seconds runs once."""
        seconds = []
        try:
            while len(seconds) < (runs or self._runs) and sum(seconds[:1]) < 10:
                began = time.monotonic()
                work()
                seconds.append(time.monotonic() - began)
        except (LookupError, AssertionError, httpx.HTTPStatusError) as error:
            _report(name, error=str(error).splitlines()[0])
        else:
            _report(name, ms=round(1000 * statistics.median(seconds)), runs=len(seconds))


def _watch_once():
    command = [daemon.PROGRAM, "watch", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as watch:
        assert watch.stdout.readline(), "it printed nothing"
        watch.terminate()


def _turns(count):
    timings = np.random.default_rng(count).uniform(0, 500, (count, len(turn_statistics.TIMINGS)))
    return [(time.time(), "model", "hit", "", None, *row, False) for row in timings.tolist()]


def _usage(running):
    processes = [running.process, *running.child("voiced.audio")]

    def cpu_s():
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    before = cpu_s()
    time.sleep(REST_S)
    percent = 100 * (cpu_s() - before) / REST_S
    resident = sum(process.memory_info().rss for process in processes)
    return {"percent_of_a_core": round(percent, 1), "resident_mb": resident >> 20}


def _report(name, **figures):
    print(json.dumps({"what": name, **figures}), flush=True)


def main():
    parts = ("alone", "daemon", "endpoints", "wyoming", "rest")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", nargs="+", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--voiced", type=Path, default=daemon.PROGRAM)
    args = parser.parse_args()
    daemon.PROGRAM = server.PROGRAM = args.voiced
    with tempfile.TemporaryDirectory() as folder, SoundServer() as room, xvfb() as display:
        for name in SESSION_VARIABLES:  # or it would take the user's key and clipboard
            os.environ.pop(name, None)
        os.environ["DISPLAY"] = display
        homes = ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR")
        os.environ |= room.env | {home: tempfile.mkdtemp(dir=folder) for home in homes}
        paths.config_file().parent.mkdir()
        paths.config_file().write_text(CONFIG)
        bench = Bench(Path(folder), room, args.recordings, args.runs)
        for part in args.parts:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
