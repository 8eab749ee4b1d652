"""Selection, clipboard and screenshot, on a real X server and a real compositor."""

import io

import pytest
from PIL import Image

from tests.support.controls import run_voiced
from tests.support.desktop_session import Portal, require, sway
from tests.support.scene import REPLY
from voiced.desktop import clipboard, programs, screenshot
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
    assert daemon.calls == ["press", "set_options"]
    early, late = daemon.requests
    assert (early.profile, early.attachment, early.images) == ("a", "", ())
    assert (late.profile, late.attachment) == ("a", WORDS)
    assert Image.open(io.BytesIO(late.images[0])).size in [(64, 64), (1024, 576)]


async def test_a_reply_stays_on_the_clipboard(desktop, daemon):
    daemon.last_reply = WORDS + "\x1b"
    assert await run_voiced("copy") == (0, "", "")
    assert await programs.run(desktop[1], remedy="") == WORDS.encode()


async def test_ask_copies_its_reply(desktop, served):
    assert (await run_voiced("ask", "Hello", "--silent", "--copy"))[0] == 0
    assert (await programs.run(desktop[1], remedy="")).decode().strip() == REPLY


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
