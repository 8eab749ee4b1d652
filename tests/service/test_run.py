"""`voiced run` on a real sound server, with real models."""

import asyncio
import json
import signal
import socket
import sys

import psutil
import pytest
import soundfile

from tests.support.clips import clip, says
from tests.support.daemon import SMALL, Daemon, results, voiced
from tests.support.desktop_session import xdotool, xvfb
from tests.support.llm_servers import Answer, ScriptedServer, closed_url
from tests.support.sound_server import RATE, SoundServer, wait_until
from voiced import paths
from voiced.words import words

pytestmark = pytest.mark.slow
QUIET = {"VOICED_SPEAK__CUES": "false"}


@pytest.fixture
def room():
    with SoundServer() as server:
        yield server


def hold_and_say(room, name):
    voiced("press")
    room.say(clip(name))
    voiced("release")


def test_holding_the_hotkey_gives_a_spoken_reply(room, tmp_path):
    with xvfb() as display, Daemon(room.env | SMALL | QUIET | {"DISPLAY": display}) as daemon:
        wait_until(lambda: "X11" in results("status")[0]["hotkey"])
        with room.record() as speaker:
            asyncio.run(xdotool(display, "keydown", "ctrl+alt+space"))
            room.say(clip("capital"))
            asyncio.run(xdotool(display, "keyup", "ctrl+alt+space"))
            turn = daemon.wait_for("TurnEnded")
            speaker.wait_for_sound(then_quiet_s=0.3)
        wait_until(lambda: any("Turn:" in line for line in daemon.log))
    assert says(turn["transcript"], "capital")
    assert "Paris" in turn["reply"]
    assert "France" not in "".join(daemon.log)
    soundfile.write(tmp_path / "reply.wav", speaker.samples, RATE)
    assert "paris" in words(results("transcribe", tmp_path / "reply.wav")[0]["text"])


def test_a_day_in_the_life_of_the_service(room, tmp_path):
    config = tmp_path / "config.toml"
    config.write_text("")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(tmp_path / "notify"))
        manager.settimeout(60)
        env = room.env | SMALL | {"NOTIFY_SOCKET": str(tmp_path / "notify")}
        with Daemon(env, "--config", config) as daemon:
            while b"READY=1" not in manager.recv(999):
                pass
            assert "already running" in voiced("run", check=False).stderr

            voiced("mute")
            wait_until(lambda: not room.microphone_is_open)
            voiced("unmute")
            wait_until(lambda: room.microphone_is_open)

            [child] = daemon.child("embedded_process")
            child.kill()
            room.restart()
            wait_until(lambda: room.microphone_is_open)
            hold_and_say(room, "capital")
            assert "Paris" in daemon.wait_for("TurnEnded")["reply"]

            config.write_text("[listen]\nmoed = 'open'")
            daemon.process.send_signal(signal.SIGHUP)
            wait_until(lambda: any("old settings" in e["message"] for e in daemon.seen("Failure")))
            config.write_text("[listen]\nmode = 'wake'\nwake_word = 'nobody'")
            daemon.process.send_signal(signal.SIGHUP)
            wait_until(lambda: "nobody" in daemon.seen("Failure")[-1]["message"])
            wait_until(lambda: daemon.state == "idle", 120)
            config.write_text("[listen]\nmode = 'open'")
            daemon.process.send_signal(signal.SIGHUP)
            wait_until(lambda: daemon.state == "starting")
            wait_until(lambda: daemon.state == "idle", 120)
            assert results("status")[0]["mode"] == "open"
            assert "Paris" in results("ask", "Say that again.", "--silent")[0]["reply"]

            children = daemon.process.children()
            daemon.process.terminate()
            assert daemon.process.wait(30) == 0
            assert not psutil.wait_procs(children, 30)[1]


@pytest.mark.realtime
def test_on_loudspeakers_it_neither_interrupts_nor_answers_itself():
    env = SMALL | {"VOICED_LISTEN__MODE": "open", "VOICED_LLM__MAX_TOKENS": "20"}
    with SoundServer(echo_db=-3) as room, Daemon(room.env | env) as daemon:
        for count, name in enumerate(["weather", "capital"], 1):
            with room.record() as speaker:
                room.say(clip(name))
                daemon.wait_for("TurnEnded", count)
                speaker.wait_for_sound(then_quiet_s=1.5)
    turns = daemon.seen("TurnEnded")
    assert [turn["interrupted"] for turn in turns] == [False, False]
    assert says(turns[1]["transcript"], "capital")
    assert len(daemon.seen("Transcript")) == 2


def test_with_no_server_a_turn_fails_audibly_and_timers_outlive_a_kill(room):
    with closed_url() as url:
        env = room.env | {"VOICED_LLM__URL": url, "VOICED_LLM__MODEL": "any"}
        with Daemon(env) as daemon:
            with room.record() as speaker:
                failed = voiced("ask", "Hello?", check=False)
                speaker.wait_for_sound()
            assert (failed.returncode, url in failed.stderr) == (1, True)
            hold_and_say(room, "timer")
            assert "5 minutes" in daemon.wait_for("TurnEnded")["reply"]
            voiced("ask", "--silent", "Set a tea timer for 2 seconds")
        with Daemon(env) as daemon:
            assert "tea" in daemon.wait_for("Token")["text"].lower()
            assert "minute" in results("ask", "--silent", "timer status")[0]["reply"]


def test_a_reminder_rings_over_a_voice_that_goes_on_until_it_is_told_to_stop(room):
    def rings():
        return [each for each in daemon.seen("Token") if "reminder: call Sam" in each["text"]]

    with Daemon(room.env | SMALL | {"VOICED_LISTEN__MODE": "open"}) as daemon:
        voiced("ask", "--silent", "Remind me in 4 seconds to call Sam")
        room.say(clip("long"))
        assert rings()
        assert "call Sam, ringing" in voiced("status").stdout
        daemon.wait_for("TurnEnded", 2)
        wait_until(lambda: daemon.state == "idle")
        room.say(clip("stop"))
        daemon.wait_for("RingingEnded")
        status = results("status")[0]
    assert (status["alerts"], status["missed"]) == ([], [])


async def test_a_tool_waits_for_consent_and_a_listed_question_is_stored(
    room, tmp_path, monkeypatch
):
    models = paths.cache_dir()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    paths.cache_dir().mkdir()
    for folder in filter(lambda each: each.is_dir(), models.glob("*")):
        (paths.cache_dir() / folder.name).symlink_to(folder)
    (config := tmp_path / "config.toml").write_text(f"""
        [tools.commands.mark]
        description = "Leave a mark."
        run = {json.dumps([sys.executable, "-c", f"open({str(tmp_path / 'mark')!r}, 'w')"])}
        [profiles.default]
        cache = true
        cache_questions = ["When do you open?"]
    """)
    answers = Answer(("At nine.",)), Answer((), calls=(("mark", {}),)), Answer(("Marked.",))

    def visit(url):
        with Daemon(room.env | {"VOICED_LLM__URL": url}, "--config", config) as daemon:
            wait_until(lambda: results("cache")[0]["replies"])
            [turn] = results("ask", "when do you open")
            assert (turn["reply"], turn["stored"]) == ("At nine.", True)
            hold_and_say(room, "order")
            wait_until(lambda: daemon.state == "confirming")
            assert not (tmp_path / "mark").exists()
            voiced("confirm")
            assert daemon.wait_for("TurnEnded", 2)["reply"].endswith("Marked.")
            assert (tmp_path / "mark").exists()

    monkeypatch.setenv("VOICED_SPEED__SPECULATE", "false")  # a guess would use up an answer
    async with ScriptedServer("ollama", *answers) as server:
        await asyncio.to_thread(visit, server.url)
