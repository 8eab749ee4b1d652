"""SIGHUP: a closed terminal ends the real daemon, and a reload never does."""

import os
import pty
import signal
import subprocess
from contextlib import contextmanager, suppress

import psutil
import pytest

from tests.support.daemon import BASE, PROGRAM, SMALL, Daemon, results
from tests.support.llm_servers import closed_url
from tests.support.sound_server import SoundServer, wait_until
from voiced.control import client
from voiced.errors import VoicedError

pytestmark = pytest.mark.slow


@pytest.fixture
def room():
    with SoundServer() as server, closed_url() as url:
        server.env |= BASE | {"VOICED_LLM__URL": url, "VOICED_LLM__MODEL": "any"}
        yield server


def status():
    with suppress(VoicedError):
        return client.request("status")
    return {}


@contextmanager
def typed_into_a_shell(room, line):
    """The terminal's keyboard end, its shell, and the daemon that the line has started."""
    keyboard, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    command = ["setsid", "--ctty", "bash", "--norc", "+o", "history", "-i"]
    shell = subprocess.Popen(command, env=os.environ | room.env, **streams)
    os.close(terminal)
    os.write(keyboard, f"{line}\n".encode())
    wait_until(lambda: status().get("state") == "idle", 120)
    [daemon] = psutil.Process(shell.pid).children()
    try:
        yield keyboard, shell, daemon
    finally:
        for process in (daemon, shell):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        shell.wait()


@pytest.mark.parametrize("signals_first", [False, True])
def test_a_closed_terminal_ends_it_but_a_deliberate_sighup_reloads(room, tmp_path, signals_first):
    (config := tmp_path / "config.toml").write_text("")
    with typed_into_a_shell(room, f"{PROGRAM} run --config {config}") as (keyboard, shell, daemon):
        if signals_first:  # as Konsole does
            shell.send_signal(signal.SIGHUP)
            shell.wait()
        else:
            config.write_text("listen.mode = 'open'")
            daemon.send_signal(signal.SIGHUP)
            wait_until(lambda: (status()["mode"], status()["state"]) == ("open", "idle"), 120)
        os.close(keyboard)
        wait_until(lambda: not status() and not room.microphone_is_open)


def test_under_nohup_it_outlives_its_terminal(room, tmp_path):
    line = f"nohup {PROGRAM} run >{tmp_path}/log 2>&1 &"
    with typed_into_a_shell(room, line) as (keyboard, shell, daemon):
        os.close(keyboard)
        shell.wait()
        assert psutil.wait_procs([daemon], 3)[1] == [daemon]
        wait_until(lambda: status()["state"] == "idle", 120)


def test_no_reload_ends_it(room, tmp_path):
    (notes := tmp_path / "notes.md").write_text("The door code is on the fridge.")
    (config := tmp_path / "config.toml").write_text(f"llm.context_files = ['{notes}']")
    with Daemon(room.env, "--config", config) as daemon:

        def reload_and_hear(words):
            before = len(daemon.seen("Failure"))
            daemon.process.send_signal(signal.SIGHUP)
            failures = lambda: daemon.seen("Failure")[before:]  # noqa: E731
            wait_until(lambda: any(words in each["message"] for each in failures()), 120)

        notes.unlink()
        reload_and_hear("The old settings stay in force")
        assert results("ask", "--silent", "What time is it?")[0]["reply"]

        notes.write_text("The door code is on the fridge.")
        room.kill()
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: daemon.state == "starting")
        wait_until(lambda: daemon.state == "idle", 120)
        room.start()
        wait_until(lambda: room.microphone_is_open, 60)

        config.write_text("audio.input = 'no such microphone'")
        reload_and_hear("The old settings stay in force")
        wait_until(lambda: daemon.state == "idle" and room.microphone_is_open, 120)


def test_it_keeps_trying_when_the_old_settings_fail_too(tmp_path):
    (notes := tmp_path / "notes.md").write_text("Short.")
    (config := tmp_path / "config.toml").write_text(f"llm.context_files = ['{notes}']")
    env = SMALL | {"VOICED_LLM__CONTEXT_TOKENS": "1024"}
    with SoundServer() as room, Daemon(room.env | env, "--config", config) as daemon:
        client.request("mute")
        notes.write_text("Far too long for the context. " * 1000)
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: any("keeps trying" in e["message"] for e in daemon.seen("Failure")), 120)
        notes.write_text("Short again.")
        wait_until(lambda: daemon.state == "muted", 120)
