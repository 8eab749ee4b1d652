"""`ask` and `say` in the real daemon, on a real sound server."""

import asyncio
import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.clips import clip
from tests.support.daemon import PROGRAM, SMALL, Daemon, results, voiced
from tests.support.llm_servers import Answer, ScriptedServer, contents
from tests.support.sound_server import SoundServer, wait_until
from voiced.control import client

pytestmark = pytest.mark.slow
QUIET = {"VOICED_SPEAK__CUES": "false"}


def echo(body):
    question = contents(body)[-1]
    if question.startswith("Ramble"):
        tokens = "One fine", " day it rained.", " Then a", " very long"
        return Answer(tokens, reason="length")
    if question.endswith("Stall."):
        return Answer((), end="stall")
    return Answer(("You", " said", f" {question.splitlines()[-1]}"))


async def test_typed_turns_keep_to_their_own_answers_settings_and_history(tmp_path):
    def visit(server, local):
        with SoundServer() as room, Daemon(room.env | {"VOICED_LLM__URL": server.url}) as daemon:
            with ThreadPoolExecutor(10) as pool:
                asked = pool.map(lambda n: voiced("ask", "--silent", f"number {n}"), range(10))
            assert [done.stdout for done in asked] == [f"You said number {n}\n" for n in range(10)]

            voiced("ask", "--silent", "Louder")
            assert results("ask", "--silent", "Repeat that")[0]["reply"].startswith("You said")

            # Given settings apply, and those that the daemon has anyway change nothing.
            (config := tmp_path / "local.toml").write_text(f"llm.url = '{local.url}'")
            voiced("ask", "--silent", "A secret.", "--config", config)
            voiced("ask", "--silent", "A secret.", env={"VOICED_LLM__URL": local.url})
            same = {"VOICED_LLM__URL": server.url, "VOICED_LISTEN__MODE": "open"}
            voiced("ask", "--silent", "Shared.", env=same)
            assert (len(local.questions), "secret" in json.dumps(server.bodies)) == (2, False)
            assert client.request("last_reply")["text"] == "You said Shared."

            done = voiced("ask", "Ramble.", "--json", check=False)
            turn = json.loads(done.stdout)
            assert (done.returncode, "llm.max_tokens" in done.stderr) == (1, True)
            assert (turn["interrupted"], turn["truncated"]) == (True, True)
            assert turn["reply"] == "One fine day it rained.\nShall I go on?"

            command = [PROGRAM, "ask", "--silent", "Stall."]
            with subprocess.Popen(command, stdin=subprocess.PIPE) as stalled:
                stalled.stdin.write(b"An attachment. " * 20)
                stalled.stdin.close()
                wait_until(lambda: "Stall." in contents(server.questions[-1])[-1])
                stalled.terminate()
            voiced("ask", "--silent", "And then?")
            assert contents(server.questions[-1])[-2:] == ["One fine day it rained.", "And then?"]
        assert "Traceback" not in "".join(daemon.log)

    async with ScriptedServer() as server, ScriptedServer() as local:
        server.answer_with(echo)
        await asyncio.to_thread(visit, server, local)


@pytest.mark.parametrize("given", [{}, {"VOICED_SPEAK__RATE": "1.1"}], ids=["daemon", "own"])
@pytest.mark.realtime
def test_say_is_not_obeyed_on_loudspeakers_and_stop_ends_it(given):
    env = SMALL | QUIET | {"VOICED_LISTEN__MODE": "open"}
    with SoundServer(echo_db=-3) as room, Daemon(room.env | env) as daemon:
        voiced("ask", "--silent", "Set a timer for 5 minutes")
        with room.record() as speaker:
            [said] = results("say", "Cancel all timers.", env=room.env | given)
            speaker.wait_for_sound(then_quiet_s=2)
        assert (said["audio_ms"] > 500, len(daemon.seen("Transcript"))) == (True, 1)
        assert "minute" in results("ask", "--silent", "timer status")[0]["reply"]

        with room.record() as speaker, ThreadPoolExecutor() as pool:
            text = "This goes on and on. " * 200
            saying = pool.submit(voiced, "say", text, env=room.env | given, check=False)
            speaker.wait_for_sound()
            voiced("stop")
            assert (saying.result().returncode, "cut short" in saying.result().stderr) == (1, True)
            speaker.wait_for_sound(then_quiet_s=1)


@pytest.mark.realtime
async def test_the_stages_add_up_to_the_latency_that_the_room_hears():
    """The model is held up for a while, so that a stage that is missed or doubled would show."""

    def slow(body):
        time.sleep(0.8)
        return Answer(("Paris", " is the capital."))

    def visit(server):
        env = QUIET | {"VOICED_LLM__URL": server.url, "VOICED_SPEED__SPECULATE": "false"}
        with SoundServer() as room, Daemon(room.env | env) as daemon, room.record() as speaker:
            client.request("press")
            room.say(clip("capital"))
            client.request("release", at=(released_at := time.monotonic()))
            heard_ms = 1000 * (speaker.wait_for_sound() - released_at)
            return heard_ms, daemon.wait_for("TurnEnded")

    async with ScriptedServer() as server:
        server.answer_with(slow)
        heard_ms, turn = await asyncio.to_thread(visit, server)
    assert turn["stages"]["first_token"] >= 800
    assert sum(turn["stages"].values()) == pytest.approx(heard_ms, abs=100)
    assert turn["latency_ms"] == pytest.approx(heard_ms, abs=100)
