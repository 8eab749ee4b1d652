"""`voiced` as its users run it: in a process of its own."""

import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.llm_servers import SMALL_MODEL
from tests.support.sound_server import wait_until
from voiced.control import address

PROGRAM = Path(sys.executable).with_name("voiced")
BASE = {"VOICED_LISTEN__MODEL": "base"}  # as conftest.py has it for this process
SMALL = {
    "VOICED_LLM__BACKEND": "embedded",
    "VOICED_LLM__MODEL": SMALL_MODEL,
    "VOICED_LLM__TEMPERATURE": "0",
    "VOICED_LLM__MAX_TOKENS": "12",
}


def voiced(*arguments, env=(), check=True):
    command = [PROGRAM, *map(str, arguments)]
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 300}
    base = BASE if {"transcribe", "bench", "run", "--audio"} & set(command) else {}
    done = subprocess.run(command, env=os.environ | base | dict(env), **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert not (check and done.returncode), done.stderr
    return done


def results(*arguments, env=()):
    return [json.loads(line) for line in voiced(*arguments, "--json", env=env).stdout.splitlines()]


class Daemon:
    """`with Daemon(env) as daemon:` is ready, and collects its events and its log."""

    def __init__(self, env, *arguments):
        self._command, self._env = [PROGRAM, "run", *map(str, arguments)], env
        self.events, self.log = [], []

    def __enter__(self):
        self.process = psutil.Popen(
            self._command,
            env=os.environ | BASE | self._env,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.state = "starting"
        for target in (self._read_log, self._follow):
            threading.Thread(target=target, daemon=True).start()
        try:
            wait_until(lambda: self.state != "starting" or self.process.poll() is not None, 300)
            assert self.process.poll() is None, "".join(self.log)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        with suppress(psutil.NoSuchProcess):
            self.process.kill()
        self.process.wait()

    def seen(self, kind):
        return [event for event in self.events if event["event"] == kind]

    def wait_for(self, kind, count=1, timeout=60):
        """The event that makes it `count` of its kind."""
        wait_until(lambda: len(self.seen(kind)) >= count, timeout)
        return self.seen(kind)[count - 1]

    def child(self, module):
        return [each for each in self.process.children() if module in " ".join(each.cmdline())]

    def _read_log(self):
        for line in self.process.stderr:
            self.log.append(line)

    def _follow(self):
        with socket.socket(socket.AF_UNIX) as connection:
            wait_until(lambda: self.process.poll() is not None or _connects(connection), 300)
            with suppress(OSError):
                connection.settimeout(None)
                connection.sendall(b'{"command": "follow"}\n')
                for event in map(json.loads, connection.makefile()):
                    self.state = event.get("state", self.state)
                    if event["event"] != "Level":
                        self.events.append(event)


def _connects(connection):
    with suppress(address.NoDaemonError):
        address.connect(connection)
        return True
    return False
