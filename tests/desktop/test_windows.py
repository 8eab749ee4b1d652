"""Selection, clipboard, screenshot and dictation, on a real X server and a real compositor."""

import asyncio
import io
import re
from contextlib import closing
from subprocess import PIPE

import pytest
from PIL import Image
from Xlib import XK, X
from Xlib.display import Display

from tests.support.controls import run_voiced
from tests.support.desktop_session import Portal, require, sway, xdotool
from voiced.desktop import clipboard, programs, screenshot, typing
from voiced.errors import VoicedError

pytestmark = pytest.mark.slow

WORDS = "--help $(date) 你好\nbye"


@pytest.fixture
def x11(display):
    require("xclip")
    return ["xclip", "-selection", "primary"], ["xclip", "-out", "-selection", "clipboard"]


@pytest.fixture
def wayland(monkeypatch):
    with sway() as name:
        monkeypatch.setenv("WAYLAND_DISPLAY", name)
        yield ["wl-copy", "--primary"], ["wl-paste", "--no-newline"]


@pytest.fixture(params=["x11", "wayland"])
def desktop(request):
    """The commands that select a text and that paste the clipboard."""
    return request.getfixturevalue(request.param)


async def test_the_press_goes_ahead_of_the_selection_and_the_screen(desktop, daemon):
    with pytest.raises(VoicedError, match="select some text"):
        await clipboard.selection()
    await programs.run(desktop[0], WORDS, remedy="")
    daemon.state = "listening"
    assert await run_voiced("press", "--selection", "--screenshot", "--profile=a") == (0, "", "")
    assert daemon.calls == ["press", "attach"]
    early, late = daemon.requests
    assert (early.profile, early.attachment, early.images) == ("a", "", ())
    assert (late.profile, late.attachment) == ("a", WORDS)
    assert Image.open(io.BytesIO(late.images[0])).size in [(64, 64), (1024, 576)]


async def test_a_reply_stays_on_the_clipboard(desktop, daemon):
    daemon.reply = WORDS + "\x1b"
    assert await run_voiced("copy") == (0, "", "")
    assert await programs.run(desktop[1], remedy="") == WORDS.encode()
    assert (await run_voiced("ask", "Hello", "--copy"))[0] == 0
    assert await programs.run(desktop[1], remedy="") == b"Quite so."


@pytest.mark.parametrize("let_go", [True, False])
async def test_dictation_on_x11_is_one_line_with_no_shortcuts(display, let_go, monkeypatch):
    monkeypatch.setattr(typing, "KEYS_UP_TIMEOUT", 30 if let_go else 0.1)
    with closing(Display(display)) as server:
        window = server.screen().root.create_window(0, 0, 9, 9, 0, 0, event_mask=X.KeyPressMask)
        window.map()
        window.set_input_focus(X.RevertToParent, X.CurrentTime)
        server.sync()
        await xdotool(display, "keydown", "ctrl+alt")
        dictation = asyncio.create_task(typing.type_text("-a\r\n\tb\x1b\x08\u2028c\n"))
        if let_go:
            await xdotool(display, "keyup", "ctrl+alt")
        await dictation
        server.sync()
        events = [server.next_event() for _ in range(server.pending_events())]
        keys = [
            (server.keycode_to_keysym(e.detail, 0), e.state) for e in events if e.type == X.KeyPress
        ]
    typed = [key for key in keys if not XK.XK_Shift_L <= key[0] <= XK.XK_Hyper_R]
    assert typed == [(ord(char), 0) for char in "-a b c"]


async def test_dictation_on_wayland_ignores_another_keyboards_modifiers(wayland):
    holder = await asyncio.create_subprocess_exec("wtype", "-M", "ctrl", "-s", "60000")
    window = await asyncio.create_subprocess_exec("stdbuf", "-oL", "wev", stdout=PIPE)
    try:
        async with asyncio.timeout(30):
            await window.stdout.readuntil(b"Control")
            await typing.type_text("-a\n你好.")
            shown = (await window.stdout.readuntil(b"utf8: '.'")).decode()
    finally:
        for process in (holder, window):
            process.terminate()
            await process.wait()
    assert "".join(re.findall("utf8: '(.*)'", shown)) == "-a 你好."
    assert re.findall(r"depressed: (\w+)", shown)[-1] == "00000000"


@pytest.fixture
def bare_wayland(bus_address, tmp_path, monkeypatch):
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    monkeypatch.setenv("PATH", str(tmp_path))
    return bus_address


async def test_the_portals_screenshot_leaves_no_file(bare_wayland, tmp_path):
    with pytest.raises(VoicedError, match="install your desktop's portal"):
        await screenshot.take()
    async with Portal().on(bare_wayland) as portal:
        portal.picture = tmp_path / "屏幕 #1.png"
        Image.new("RGB", (2048, 1024)).save(portal.picture)
        assert Image.open(io.BytesIO(await screenshot.take())).size == (1024, 512)
        assert not portal.picture.exists()
        portal.grants = False
        with pytest.raises(VoicedError, match="gave no screenshot"):
            await screenshot.take()


async def test_a_missing_program_is_named_with_its_package(bare_wayland):
    with pytest.raises(VoicedError, match="wl-paste is missing; install the wl-clipboard"):
        await clipboard.selection()


async def test_a_program_that_hangs_is_given_up(monkeypatch):
    monkeypatch.setattr(programs, "TIMEOUT", 0.05)
    with pytest.raises(VoicedError, match="did not finish"):
        await programs.run(["sleep", "600"], remedy="")
