"""Dictation on a real X server."""

import asyncio
import stat
import subprocess
from contextlib import closing

import pytest
from Xlib import XK, X
from Xlib.display import Display

from tests.support.controls import until
from tests.support.desktop_session import require, xdotool
from voiced import paths
from voiced.desktop import dictation as module
from voiced.desktop.dictation import x11

pytestmark = pytest.mark.slow


class FocusedWindow:
    def __init__(self, server):
        self.server = server
        self.window = server.screen().root.create_window(
            0, 0, 9, 9, 0, 0, event_mask=X.KeyPressMask
        )
        self.window.map()
        self.window.set_input_focus(X.RevertToParent, X.CurrentTime)
        server.sync()

    def keys(self):
        """Each key but the modifiers, with the modifiers that were down."""
        self.server.sync()
        events = [self.server.next_event() for _ in range(self.server.pending_events())]
        presses = [event for event in events if event.type == X.KeyPress]
        keys = [(self.server.keycode_to_keysym(key.detail, 0), key.state) for key in presses]
        return [key for key in keys if not XK.XK_Shift_L <= key[0] <= XK.XK_Hyper_R]


def plain(text):
    return [(ord(character), 0) for character in text]


@pytest.fixture
def window(display):
    with closing(Display(display)) as server:
        yield FocusedWindow(server)


@pytest.mark.parametrize("let_go", [True, False])
async def test_no_shortcut_or_control_key_is_typed(dictation, display, window, let_go, monkeypatch):
    monkeypatch.setattr(x11, "MODIFIERS_TIMEOUT", 30 if let_go else 0.1)
    await xdotool(display, "keydown", "ctrl+alt")
    typing = asyncio.create_task(dictation.type("-a\r\n\tb\x1b\x08\u2028c\n", "en"))
    if let_go:
        await xdotool(display, "keyup", "ctrl+alt")
    await typing
    assert window.keys() == plain("-a b c")


async def test_dictations_are_spaced_in_order_and_outlive_their_caller(dictation, window):
    first = asyncio.create_task(dictation.type("one two.", "en"))
    await asyncio.sleep(0)
    first.cancel()
    await asyncio.gather(dictation.type("three", "en"), dictation.type("comma", "en"))
    assert window.keys() == plain("one two. three,")


async def test_no_space_is_added_after_a_long_time(dictation, window, monkeypatch):
    monkeypatch.setattr(module, "CONTINUES_FOR", 0)
    await dictation.type("a", "en")
    await dictation.type("b", "en")
    assert window.keys() == plain("ab")


@pytest.mark.parametrize(
    ("program", "key"), [("Signal", (XK.XK_Return, X.ShiftMask)), ("XTerm", (XK.XK_space, 0))]
)
async def test_a_line_break_sends_and_runs_nothing(dictation, window, program, key):
    window.window.set_wm_class(program.lower(), program)
    window.server.sync()
    await dictation.type("1, new line, 2", "en")
    assert window.keys() == [*plain("1"), key, *plain("2")]


async def test_a_held_hotkey_does_not_swallow_the_text(dictation, display, failures, monkeypatch):
    require("xclip")
    monkeypatch.setattr(x11, "MODIFIERS_TIMEOUT", 0)
    monkeypatch.setattr(x11, "KEYS_UP_TIMEOUT", 0.1)
    await xdotool(display, "keydown", "F9")
    await dictation.type("A secret.", "en")
    paste = ["xclip", "-out", "-selection", "clipboard"]
    # xclip returns before its child owns the clipboard.
    await until(lambda: subprocess.run(paste, capture_output=True).stdout == b"A secret.")
    (failure,) = failures
    assert "on the clipboard" in failure
    assert "secret" not in failure


async def test_with_no_desktop_the_text_is_saved_privately(dictation, failures):
    await dictation.type("A secret.", "en")
    await dictation.type("Another.", "en")
    file = paths.state_dir() / "dictation.txt"
    assert file.read_text() == "A secret.\nAnother.\n"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert str(file) in failures[0]
    assert "secret" not in failures[0]


async def test_text_that_cannot_be_saved_is_shown(dictation, failures):
    (paths.state_dir() / "dictation.txt").mkdir()
    await dictation.type("A secret.", "en")
    assert "A secret." in failures[0]
