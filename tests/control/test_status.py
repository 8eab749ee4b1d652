import asyncio
import io
import json
import os
import pty
import termios
from importlib.metadata import version

import pytest
from rich.console import Console

from tests.support.controls import VOICED, run_voiced, start_voiced, until
from voiced.cli.watch_view import View
from voiced.control.lock import single_instance
from voiced.control.server import ControlServer
from voiced.events import Failure, Level, StateChanged, Token, Transcript, TurnEnded
from voiced.request import TurnOptions


async def next_json(process):
    return json.loads(await asyncio.wait_for(process.stdout.readline(), 30))


async def test_status_once(daemon):
    assert await run_voiced("status") == (0, "state  idle\nmode   push-to-talk\n", "")
    assert json.loads((await run_voiced("status", "--json"))[1]) == daemon.status()


@pytest.mark.slow
async def test_a_status_bar_outlives_daemons(controls):
    bar = await start_voiced("status", "--follow", "--json")
    try:
        for _ in range(2):
            assert (await next_json(bar))["text"] == "stopped"
            with single_instance():
                async with ControlServer(controls, controls.bus):
                    assert (await next_json(bar))["class"] == "idle"
                    for event in (StateChanged("idle"), Level(-20), StateChanged("listening")):
                        controls.bus.publish(event)
                    assert (await next_json(bar))["state"] == "listening"
    finally:
        bar.terminate()
        await bar.wait()


async def test_watch_gives_events_as_json(daemon):
    watch = await start_voiced("watch", "--json")
    try:
        assert await next_json(watch) == {"event": "Status", **daemon.status()}
        daemon.bus.publish(Token("你好"))
        assert await next_json(watch) == {"event": "Token", "text": "你好", "turn": 0}
    finally:
        watch.terminate()
        await watch.wait()


async def test_q_leaves_watch_and_gives_the_terminal_back(daemon):
    keyboard, terminal = pty.openpty()
    before = termios.tcgetattr(terminal)
    asyncio.get_running_loop().add_reader(keyboard, os.read, keyboard, 1 << 16)
    command = ("setsid", "--ctty", "--wait", VOICED, "watch")
    watch = await asyncio.create_subprocess_exec(*command, stdin=terminal, stdout=terminal)
    try:
        await until(lambda: termios.tcgetattr(terminal) != before)
        os.write(keyboard, b"q")
        assert await asyncio.wait_for(watch.wait(), 30) == 0
        assert termios.tcgetattr(terminal) == before
    finally:
        asyncio.get_running_loop().remove_reader(keyboard)
        os.close(keyboard)
        os.close(terminal)


async def test_the_version_is_printed():
    assert await run_voiced("--version") == (0, f"voiced {version('voiced')}\n", "")


def picture(*events):
    view = View()
    for event in events:
        view.update(event.as_json())
    console = Console(file=io.StringIO(), width=80, height=24)
    console.print(view)
    return console.file.getvalue()


def test_words_are_shown_as_they_are():
    shown = picture(Transcript("[red]a[/] :smile:"), Token("[/b]\x1b[2J"), Failure("[link=x]"))
    assert all(words in shown for words in ("[red]a[/] :smile:", "[/b][2J", "[link=x]"))


def test_an_announcement_is_not_added_to_the_last_answer():
    view = View()
    view.update({"event": "TurnEnded", "transcript": "Where?", "reply": "Paris."})
    view.update(Token("Your timer is up.").as_json())
    assert view._reply == "Paris."


def test_a_long_turn_keeps_its_end_and_its_waterfall_on_the_screen():
    stages = {"transcribe": 100, "first_token": 200, "synthesis": 100}
    turn = TurnEnded("why " * 900, "word " * 5000 + "End.", 400, 200, stages)
    lines = picture(turn, Failure("no " * 900)).splitlines()
    assert len(lines) <= 24
    assert any("End." in line for line in lines)
    bars = [line for line in lines if "█" in line]
    assert bars[0].rindex("█") < bars[1].index("█") < bars[1].rindex("█") < bars[2].index("█")
    assert "400 ms" in lines[-2]


async def test_status_has_a_line_for_each_alert(served, monkeypatch):
    monkeypatch.setattr(served, "status", lambda: served.session.alert_status)
    for text in ("wake me at 19:00 every day", "remind me in 1 hour to ring a\x07b"):
        await served.session.ask(text, TurnOptions(silent=True))
    _, output, _ = await run_voiced("status")
    first, second, missed = sorted(output.splitlines())
    assert first.startswith("alerts  alarm for ")
    assert (second.endswith(": ring ab"), missed) == (True, "missed  none")
