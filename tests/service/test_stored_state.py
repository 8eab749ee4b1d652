"""What the real daemon and its commands keep, erase and leave alone."""

import asyncio
import json
import os
import signal
import subprocess
import threading
import time
from concurrent.futures import Future
from contextlib import contextmanager

import pytest

from tests.support.daemon import PROGRAM, Daemon, results, voiced
from tests.support.disks import no_space, read_only
from tests.support.llm_servers import Answer, ScriptedServer, contents
from tests.support.sound_server import SoundServer, wait_until
from voiced import paths

pytestmark = pytest.mark.slow


@pytest.fixture
def room():
    with SoundServer() as server:
        yield server


@pytest.fixture
def server():
    """On a thread of its own, so that the tests can block."""
    started = Future()

    async def serve():
        async with ScriptedServer() as scripted:
            finished = Future()
            started.set_result((scripted, finished))
            await asyncio.wrap_future(finished)

    thread = threading.Thread(target=lambda: asyncio.run(serve()))
    thread.start()
    scripted, finished = started.result(30)
    yield scripted
    finished.set_result(None)
    thread.join()


@pytest.fixture
def env(room, server):
    return room.env | {"VOICED_LLM__URL": server.url}


@pytest.fixture
def state():
    return paths.state_dir()


def ask(text, **options):
    return voiced("ask", "--silent", text, **options)


def files_with(word, folder):
    return sorted(file.name for file in folder.iterdir() if word.encode() in file.read_bytes())


def tell_secret(state):
    ask("The word is marmalade.")
    wait_until((state / "history.json").exists)


def leave_copies(state):
    for name in ("history.jsonk3_x9a1q.part", "history.json.damaged-1700000000"):
        (state / name).write_text('{"version": 1, "conversations": "marmalade')


@contextmanager
def recordings_started(room):
    """Gives a list that, after the block, has a line for each stream that any program recorded."""
    command = ["stdbuf", "-oL", "pactl", "subscribe"]
    with subprocess.Popen(
        command, env=os.environ | room.env, stdout=subprocess.PIPE, text=True
    ) as events:
        time.sleep(0.3)
        started = []
        try:
            yield started
        finally:
            events.terminate()
        started += [line for line in events.stdout if "'new' on source-output" in line]


def test_a_mute_outlasts_a_crash_and_the_microphone_never_opens(room, env):
    with Daemon(env):
        voiced("mute")
    with recordings_started(room) as started, Daemon(env) as daemon:
        assert daemon.state == "muted"
        findings = voiced("doctor", "--json", env=env, check=False).stdout.splitlines()
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: daemon.state == "starting")
        wait_until(lambda: daemon.state == "muted", 120)
    assert started == []
    [microphone] = [each for each in map(json.loads, findings) if each["subject"] == "microphone"]
    assert "muted" in microphone["detail"]

    assert "starts unmuted" in voiced("unmute").stderr
    with recordings_started(room) as started, Daemon(env) as daemon:
        assert daemon.state == "idle"
        wait_until(lambda: room.microphone_is_open)
    assert started


def test_a_mute_between_two_daemons_holds_even_if_its_file_is_damaged(room, env, state):
    assert "starts muted" in voiced("mute").stderr
    (state / "muted").write_bytes(b"\xff\0")
    with recordings_started(room) as started, Daemon(env) as daemon:
        assert daemon.state == "muted"
    assert started == []


def test_on_a_read_only_folder_mute_and_reset_fail_and_do_what_they_can(room, env, server, state):
    with Daemon(env) as daemon:
        tell_secret(state)
        with read_only(state):
            muting = voiced("mute", check=False)
            assert (muting.returncode, "will not outlast a restart" in muting.stderr) == (1, True)
            wait_until(lambda: daemon.state == "muted" and not room.microphone_is_open)
            for failed in (voiced("reset", check=False), ask("New conversation", check=False)):
                assert (failed.returncode, "still on the disk" in failed.stderr) == (1, True)
            wait_until(lambda: len(daemon.seen("Failure")) == 3)
        wait_until(lambda: not (state / "history.json").exists())
        ask("And?")
    assert contents(server.questions[-1])[1:] == ["And?"]


def test_reset_erases_every_copy(env, state):
    with Daemon(env):
        for erase in (lambda: voiced("reset"), lambda: ask("New conversation")):
            tell_secret(state)
            leave_copies(state)
            erase()
            assert files_with("marmalade", state) == []
        tell_secret(state)
    leave_copies(state)
    with read_only(state):
        assert "still on the disk" in voiced("reset", check=False).stderr
    voiced("reset")
    assert files_with("marmalade", state) == []


def test_reset_and_mute_work_while_the_daemon_loads(env, server, state):
    with Daemon(env):
        tell_secret(state)
    server.loaded = False
    server.gate.clear()  # the warm-up waits, with the history read
    server.warmups.clear()
    starting = threading.Thread(target=(daemon := Daemon(env)).__enter__)
    starting.start()
    try:
        wait_until(lambda: server.warmups, 120)
        assert results("status")[0]["state"] == "starting"
        voiced("reset")
        voiced("mute")
        assert files_with("marmalade", state) == []
        assert (state / "muted").exists()
        server.gate._loop.call_soon_threadsafe(server.gate.set)
        starting.join()
        assert "not said anything" in ask("Repeat that").stdout
        ask("And?")
    finally:
        daemon.__exit__()
    assert contents(server.questions[-1])[1:] == ["And?"]


def test_history_expires_without_a_daemon_by_the_daemons_own_setting(env, state):
    def age(seconds):
        stored = json.loads((state / "history.json").read_text())
        stored["conversations"]["default"]["spoken_at"] = time.time() - seconds
        (state / "history.json").write_text(json.dumps(stored))

    with Daemon(env | {"VOICED_LLM__FORGET_AFTER_MINUTES": "600"}):
        tell_secret(state)
        time.sleep(0.5)
    age(5 * 3600)
    voiced("config", "path")
    assert files_with("marmalade", state) == ["history.json"]
    age(11 * 3600)
    leave_copies(state)
    voiced("config", "path")
    assert files_with("marmalade", state) == []


def test_a_second_daemon_leaves_the_first_ones_state_alone(env, state, tmp_path):
    elsewhere = {"XDG_RUNTIME_DIR": str(tmp_path)}
    with Daemon(env):
        ask("Set a tea timer for 5 hours")
        tell_secret(state)
        refused = subprocess.run(
            [PROGRAM, "run"],
            env=os.environ | env | elsewhere,
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert (refused.returncode, "XDG_STATE_HOME" in refused.stderr) == (1, True)
        failed = voiced("reset", env=elsewhere, check=False)
        assert (failed.returncode, "XDG_RUNTIME_DIR" in failed.stderr) == (1, True)
    assert files_with("marmalade", state) == ["history.json"]
    assert files_with('"tea"', state) == ["timers.json"]


def test_files_of_a_newer_version_are_left_alone(env, state):
    names = ["ducked.json", "history.json", "timers.json"]
    newer = '{"version": 2, "content": "marmalade"}'
    for name in names:
        (state / name).write_text(newer)
    with Daemon(env) as daemon:
        ask("Hello?")
        assert "restart" in ask("Set a tea timer for 5 hours").stdout
        assert "newer voiced" in voiced("reset", check=False).stderr
        daemon.process.terminate()
        daemon.process.wait(30)
    assert files_with("marmalade", state) == names
    assert {(state / name).read_text() for name in names} == {newer}


def test_history_is_stored_once_a_full_disk_is_freed(env, state):
    with Daemon(env) as daemon:
        with no_space(daemon.process):
            ask("The word is marmalade.")
            wait_until(lambda: any("File too large" in line for line in daemon.log))
            assert not (state / "history.json").exists()
        wait_until((state / "history.json").exists)
    assert files_with("marmalade", state) == ["history.json"]


def test_a_lone_surrogate_is_printed_logged_and_stored(env, server, state):
    server.answers.append(Answer(("Half \ud83d of it.",)))
    with Daemon(env | {"VOICED_LOG__TRANSCRIPTS": "true"}) as daemon:
        assert ask("Hello?").stdout.startswith("Half ")
        wait_until(lambda: any("Half " in line for line in daemon.log))
        wait_until((state / "history.json").exists)
    assert files_with("of it.", state) == ["history.json"]
    assert "Traceback" not in "".join(daemon.log)


def test_ask_and_say_give_up_on_a_stopped_daemon_but_not_on_a_slow_one(env, server):
    def start(*arguments):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
        return subprocess.Popen([PROGRAM, *arguments], stderr=subprocess.PIPE, **options)

    server.answers.append(Answer(("Half",), end="stall"))
    with Daemon(env | {"VOICED_LLM__TIMEOUT_SECONDS": "600"}) as daemon:
        clients = [start("ask", "--silent", "Slow?")]
        wait_until(lambda: server.questions)
        clients.append(start("ask", "--silent", "Queued?"))
        time.sleep(16)  # longer than it takes to give up
        assert [client.poll() for client in clients] == [None, None]
        daemon.process.suspend()
        clients += [start("ask", "Late?"), start("say", "Late.")]
        for client in clients:
            assert "stopped answering" in client.communicate(timeout=60)[1]
            assert client.returncode == 1
