"""`voiced ask` and the options of `press`, against a real socket."""

import asyncio
import json
import os
import pty
import signal
from subprocess import PIPE

import pytest
from PIL import Image

from tests.support.controls import VOICED, run_voiced, start_voiced, until
from tests.support.scene import REPLY
from voiced.desktop import images
from voiced.request import TurnOptions

pytestmark = pytest.mark.slow


async def test_options_and_piped_text_reach_the_daemon(served, tmp_path, monkeypatch):
    asked, ask = [], served.session.ask
    monkeypatch.setattr(served.session, "ask", lambda *what: asked.append(what) or ask(*what))
    file = tmp_path / "a.png"
    Image.new("RGB", (8, 8), "red").save(file)
    options = ("--silent", "--no-cache", "--profile", "default", "--image", file)
    process = await start_voiced("ask", "What", "now?", *options, stdin=PIPE)
    assert await process.communicate("\ufeff你好\r\n".encode()) == (f"{REPLY} \n".encode(), b"")
    assert asked == [
        ("What now?", TurnOptions("default", "你好\n", (images.read(file),), True, True))
    ]


async def test_a_slow_pipe_is_waited_for_unless_it_is_declined(served):
    usual = await start_voiced("ask", "Later", "--silent", stdin=PIPE)
    deaf = await start_voiced("ask", "Never", "--silent", "--no-stdin", stdin=PIPE)
    deaf.stdin.write(b"Not for voiced")
    assert await deaf.wait() == 0
    assert b"--no-stdin leaves it out" in await usual.stderr.readline()
    await usual.communicate(b"Slow")
    assert usual.returncode == 0
    assert served.chat.asked == ["Never", "Slow\n\nLater"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("ask", "Hello", *["--image=a.png"] * 5), "over 4 images"),
        (("ask", "Hello", "--copy"), "no graphical session"),
        (("press", "--dictate", "--selection"), "Dictation asks nothing"),
        (("copy",), "no reply"),
    ],
)
async def test_what_cannot_work_is_refused_at_once(daemon, arguments, complaint):
    status, _, errors = await run_voiced(*arguments)
    assert status
    assert complaint in errors
    assert daemon.calls == []
    assert daemon.requests == []


async def test_a_key_that_ends_an_utterance_fetches_nothing(daemon):
    assert await run_voiced("toggle", "--screenshot", "--profile", "code") == (0, "", "")
    assert (daemon.calls, daemon.requests) == (["toggle"], [TurnOptions(profile="code")])


async def test_a_question_is_dropped_aloud_if_its_attachment_cannot_be_had(daemon):
    daemon.state, events = "listening", []
    with daemon.bus.subscribed(events.append):
        assert (await run_voiced("press", "--selection"))[0] == 1
    assert daemon.calls == ["press", "interrupt"]
    assert "no graphical session" in events[0].message


@pytest.mark.parametrize(("typed", "runs"), [(b"Y\n", 1), (b"\n", 0), (b"\x04", 0), (None, 1)])
async def test_a_call_is_put_to_the_terminal(served, typed, runs):
    served.chat.wishes = ["tidy"]
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")  # typed ahead
    command = VOICED, "ask", "Tidy", "--json", "--silent"
    process = await asyncio.create_subprocess_exec(
        "setsid", "--ctty", "--wait", *command, stdin=terminal, stdout=PIPE
    )
    shown = b""
    while b"[y/N]" not in shown:
        shown += await asyncio.to_thread(os.read, keyboard, 1024)
    if typed:
        os.write(keyboard, typed)
    else:
        await served.approve()
    assert (b"ten." if runs else b"Not allowed.") in (await process.communicate())[0]
    os.close(keyboard)
    os.close(terminal)
    assert b"tidy hall." in shown
    assert (process.returncode, len(served.toolbox.runs)) == (0, runs)


async def test_piped_input_cannot_allow_a_call(served):
    served.chat.wishes = ["tidy"]
    process = await start_voiced("ask", "Tidy", "--no-stdin", "--silent", stdin=PIPE)
    process.stdin.write(b"y\n")
    await until(lambda: served.state == "confirming")
    await run_voiced("stop")
    await process.communicate()
    assert not served.toolbox.runs


@pytest.mark.parametrize("command", ["ask", "say"])
@pytest.mark.parametrize(
    ("cause", "status"), [("stop", 1), ("press", 1), (signal.SIGTERM, 143), (signal.SIGINT, 130)]
)
async def test_a_turn_that_is_cut_short_says_so_and_fails(
    served, command, cause, status, monkeypatch
):
    monkeypatch.setattr("tests.support.scene.WORD_S", 20)
    process = await start_voiced(command, "Count", "--json")
    await until(lambda: served.state == "speaking")
    if isinstance(cause, str):
        await getattr(served.session, cause)()
    else:
        process.send_signal(cause)
    output, errors = await process.communicate()
    assert (process.returncode, b"cut short" in errors) == (status, True)
    assert all(json.loads(line)["interrupted"] for line in output.splitlines())
    await until(lambda: served.state != "speaking")


async def test_press_refuses_a_file_that_the_daemon_does_not_run_on(served, tmp_path):
    (config := tmp_path / "local.toml").write_text("speak.cues = false\nllm.model = 'local'")
    status, _, errors = await run_voiced("press", "--config", config)
    assert (status, "other settings for llm" in errors, served.state) == (2, True, "idle")
    config.write_text("speak.cues = false")
    assert await run_voiced("press", "--config", config) == (0, "", "")
    assert served.state == "listening"
