"""`voiced ask` and the options of `press`, against a real socket."""

import asyncio
import os
import pty
from subprocess import PIPE

import pytest
from PIL import Image

from tests.support.controls import VOICED, run_voiced, start_voiced, until
from voiced.desktop import images
from voiced.events import StateChanged, Token, TurnEnded
from voiced.request import Request

pytestmark = pytest.mark.slow


async def test_options_and_piped_text_reach_the_daemon(daemon, tmp_path):
    file = tmp_path / "a.png"
    Image.new("RGB", (8, 8), "red").save(file)
    options = ("--silent", "--no-cache", "--profile", "code", "--image", file)
    process = await start_voiced("ask", "What", "now?", *options, stdin=PIPE)
    assert await process.communicate("\ufeff你好\r\n".encode()) == (b"Quite so.\n", b"")
    assert daemon.requests == [
        Request("What now?", None, "code", "你好\n", (images.read(file),), True, True)
    ]


async def test_an_open_and_empty_pipe_is_left_out_unless_it_is_waited_for(daemon):
    patient = await start_voiced("ask", "Later", "--stdin", stdin=PIPE)
    deaf = await start_voiced("ask", "Never", "--no-stdin", stdin=PIPE)
    deaf.stdin.write(b"Not for voiced")
    usual = await start_voiced("ask", "Now", stdin=PIPE)
    assert (await deaf.wait(), await usual.wait()) == (0, 0)
    assert b"is left out" in (await usual.communicate())[1]
    await patient.communicate(b"Slow")
    attached = {request.text: request.attachment for request in daemon.requests}
    assert attached == {"Never": "", "Now": "", "Later": "Slow"}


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
    assert (daemon.calls, daemon.requests) == (["toggle"], [Request(profile="code")])


async def test_a_question_is_dropped_aloud_if_its_attachment_cannot_be_had(daemon):
    daemon.state, events = "listening", []
    with daemon.bus.subscribed(events.append):
        assert (await run_voiced("press", "--selection"))[0] == 1
    assert daemon.calls == ["press", "stop"]
    assert "no graphical session" in events[0].message


@pytest.fixture
def waiting_call(daemon):
    async def ask(request):
        daemon.requests.append(request)
        daemon.bus.publish(Token("Run tidy?"))
        daemon.bus.publish(StateChanged("confirming"))
        await until(lambda: daemon.calls)
        return TurnEnded(request.text, "Done.", None, None, {})

    daemon.ask = ask
    return daemon


@pytest.mark.parametrize(
    ("typed", "call"), [(b"Y\n", "confirm"), (b"\n", "stop"), (b"\x04", "stop"), (None, "press")]
)
async def test_a_call_is_put_to_the_terminal(waiting_call, typed, call):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")  # typed ahead
    process = await asyncio.create_subprocess_exec(
        "setsid", "--ctty", "--wait", VOICED, "ask", "Tidy", "--json", stdin=terminal, stdout=PIPE
    )
    shown = b""
    while b"[y/N]" not in shown:
        shown += await asyncio.to_thread(os.read, keyboard, 1024)
    if typed:
        os.write(keyboard, typed)
    else:
        waiting_call.press(0)
    assert b"Done." in (await process.communicate())[0]
    os.close(keyboard)
    os.close(terminal)
    assert b"Run tidy?" in shown
    assert waiting_call.calls == [call]


async def test_piped_input_cannot_allow_a_call(waiting_call):
    process = await start_voiced("ask", "Tidy", "--no-stdin", stdin=PIPE)
    process.stdin.write(b"y\n")
    await process.stdout.readuntil(b"Run tidy?")
    await run_voiced("stop")
    await process.communicate()
    assert (process.returncode, waiting_call.calls) == (0, ["stop"])
