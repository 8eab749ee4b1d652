"""What release 67182c6 wrote still opens, and what its manual promised still holds."""

import asyncio
import json
import os
import re
import shutil
import socket
import time
from pathlib import Path

import pytest

from tests.support import clips
from tests.support.controls import until
from tests.support.daemon import Daemon, results, voiced
from tests.support.desktop_session import private_bus
from tests.support.llm_servers import Answer, ScriptedServer, contents
from tests.support.player import Player
from tests.support.sound_server import SoundServer, wait_until
from voiced import models, paths
from voiced.cli.dispatch import build_parser
from voiced.config import Settings
from voiced.control import address

RELEASE = Path(__file__).with_name("67182c6")
TURN_FIELDS = {
    *("transcript", "reply", "latency_ms", "stages", "first_token_ms", "interrupted"),
    *("model", "cache", "cache_cause", "stored"),
}


def restore(kind):
    shutil.copytree(RELEASE / kind, os.environ[f"XDG_{kind.upper()}_HOME"], dirs_exist_ok=True)


def move_time(name, field, when):
    """As if the file had been written just now."""
    file = paths.state_dir() / name
    file.write_text(re.sub(rf'(?<="{field}":)[\d.]+', str(when), file.read_text()))


def leaves(tree, key=()):
    if not isinstance(tree, dict):
        return {key: tree}
    return {k: v for name, inner in tree.items() for k, v in leaves(inner, (*key, name)).items()}


def test_every_setting_means_what_it_did():
    then = leaves(json.loads((RELEASE / "every-key.json").read_text()))
    now = leaves(Settings.load(RELEASE / "every-key.toml").model_dump(mode="json"))
    assert {key: now[key] for key in then} == then


@pytest.mark.parametrize(
    "line",
    [
        *("run --verbose", "press --selection --screenshot --profile a --no-cache", "release"),
        *("toggle --dictate", "stop", "reset", "mute", "unmute", "confirm", "copy", "watch"),
        *("status --follow --json", "ask - --silent", "replay a.wav b.wav --out reply.wav"),
        *("say - --out book.wav", "say --dry-run -", "transcribe a.wav b.wav --json", "doctor"),
        *("stats", "bench --each --mode open --turns 5", "bench --without prefill --models a b"),
        *("models", "models list", "models pull a", "models remove a", "models verify", "devices"),
        *("config show", "config edit", "cache", "cache clear", "service install"),
        *("service uninstall", "completion bash", "completion zsh", "completion fish"),
    ],
)
def test_each_documented_command_line_is_taken(line):
    command, *rest = line.split()
    assert build_parser([command]).parse_args([command, *rest]).command == command


def test_stored_models_and_replies_are_found(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    restore("cache")
    for manifest in tmp_path.rglob("manifest.json"):
        for name, size in json.loads(manifest.read_text())["sizes"].items():
            with (manifest.parent / name).open("wb") as file:
                file.truncate(size)  # the weights are too large to keep here
    assert models.is_stored("whisper", "tiny")
    assert models.is_stored("voice", "en_US-ljspeech-medium")
    assert models.is_stored("chat", "smollm2-135m")
    assert results("cache")[0]["replies"] == 1


def request(**fields):
    with socket.socket(socket.AF_UNIX) as connection:
        address.connect(connection)
        connection.settimeout(60)
        connection.sendall(json.dumps(fields).encode() + b"\n")
        for line in connection.makefile():
            yield json.loads(line)


def answer(command, **fields):
    return next(request(command=command, **fields))


@pytest.mark.slow
async def test_the_old_unit_starts_a_daemon_that_has_all_that_was_stored(tmp_path):
    restore("config")
    restore("state")
    due = round(time.time()) + 3600
    move_time("timers.json", "due", due)
    move_time("history.json", "spoken_at", time.time())
    unit = (RELEASE / "voiced.service").read_text()
    options = re.search(r"(?m)^ExecStart=voiced run(.*)", unit)[1].split()

    def use(env):
        assert results("stats", "--days", "3650")[0]["turns"] == 3
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:  # Type=notify
            systemd.bind(str(tmp_path / "notify"))
            systemd.settimeout(60)
            start(env | {"NOTIFY_SOCKET": systemd.getsockname()}, systemd)

    def start(env, systemd):
        with Daemon(env, *options):
            while b"READY=1" not in systemd.recv(4096):
                pass
            [timer] = answer("status")["alerts"]
            assert (timer["name"], timer["due"]) == ("pasta", pytest.approx(due, abs=1))
            assert results("ask", "--silent", "And who am I?", env=env)[0].keys() >= TURN_FIELDS

    with SoundServer() as room, private_bus() as bus:
        async with ScriptedServer() as server, Player("music", volume=0.24).on(bus) as player:
            env = {"VOICED_LLM__URL": server.url, "DBUS_SESSION_BUS_ADDRESS": bus}
            await asyncio.to_thread(use, room.env | env)
            await until(lambda: player.volume == 0.8)
    earlier = ["When do you open?", "At nine.", "我叫小明。", "你好，小明。"]
    assert contents(server.questions[-1])[1:5] == earlier


@pytest.mark.slow
async def test_each_documented_socket_request_does_what_it_did():
    def use(room, env):
        with Daemon(env) as daemon:
            follower = request(command="follow", only=["StateChanged"])
            assert next(follower)["event"] == "Status"
            *events, end = request(command="ask", text="Tell me a story.", silent=False)
            assert {event["event"] for event in events} == {"Token", "StateChanged"}
            assert (end["event"], end.keys() >= TURN_FIELDS) == ("TurnEnded", True)
            assert next(follower)["event"] == "StateChanged"
            assert answer("last_reply") == {"text": "Hello there."}

            assert answer("press", at=time.monotonic()) == {}
            assert answer("attach", attachment="A note about cheese.") == {}
            room.say(clips.clip("capital"))
            assert answer("release") == {}
            assert clips.says(daemon.wait_for("TurnEnded", 2)["transcript"], "capital")

            assert answer("toggle") == {}
            assert answer("abandon", reason="No selection.") == {}
            assert daemon.wait_for("Failure")["message"] == "No selection."
            for command, state in (("mute", "muted"), ("unmute", "idle"), ("stop", "idle")):
                assert answer(command) == {}
                wait_until(lambda state=state: answer("status")["state"] == state)
            assert answer("confirm").keys() >= {"error", "exit_status"}
            assert answer("reset") == {}
            assert not voiced("history", "--json").stdout

    restore("config")
    with SoundServer() as room:
        async with ScriptedServer("ollama", Answer()) as server:
            await asyncio.to_thread(use, room, room.env | {"VOICED_LLM__URL": server.url})
    assert "A note about cheese." in contents(server.questions[-1])[-1]
