"""Dictation on a real compositor. With protocols hidden, sway passes for KDE or for GNOME."""

import asyncio
import re
import stat
from contextlib import asynccontextmanager
from subprocess import PIPE

import pytest

from tests.support.controls import until
from tests.support.desktop_session import sway
from tests.support.remote_desktop import RemoteDesktopPortal
from voiced import paths
from voiced.desktop import dictation as module
from voiced.desktop import programs
from voiced.desktop.dictation import Dictation, remote_desktop, wayland
from voiced.desktop.wayland import clipboard, selection

pytestmark = pytest.mark.slow

TEXT = "Привет, 你好, É."


@asynccontextmanager
async def running(*command):
    process = await asyncio.create_subprocess_exec(*command, stdout=PIPE)
    try:
        yield process
    finally:
        process.terminate()
        await process.wait()


async def pasted(*options):
    return (await programs.run(["wl-paste", "--no-newline", *options], remedy="")).decode()


@pytest.fixture
def compositor(monkeypatch):
    with sway() as name:
        monkeypatch.setenv("WAYLAND_DISPLAY", name)
        yield


@pytest.fixture(params=["KDE", "GNOME"])
async def portal(request, compositor, bus_address, monkeypatch):
    monkeypatch.setattr(wayland, "VIRTUAL_KEYBOARD", "hidden")
    monkeypatch.setattr(remote_desktop, "DIALOG_CLOSING_TIME", 0)
    if request.param == "GNOME":
        monkeypatch.setattr(selection, "PROTOCOLS", selection.PROTOCOLS[-1:])
    keyboard = running("wtype", "-s", "600000")
    async with keyboard, RemoteDesktopPortal().on(bus_address) as portal:
        yield portal


@pytest.fixture
async def editor(portal, background, monkeypatch):
    """What a window has pasted at each Shift+Insert."""
    monkeypatch.setattr(clipboard, "LINGER_TIME", 0.6)  # wl-paste fails if it changes too soon
    texts = []

    async def paste():
        while True:
            await portal.pastes.get()
            texts.append(await pasted())

    background(paste())
    return texts


async def dictate_and_answer(dictation, portal, *texts, share=True):
    typing = asyncio.gather(*(dictation.type(text, "en") for text in texts))
    await until(lambda: portal.dialogs)
    assert not portal.down
    assert portal.pastes.empty()
    portal.answer(share)
    await typing


async def test_the_desktop_asks_once_and_the_first_dictation_waits(bus, portal, editor, failures):
    async with Dictation(bus) as dictation:
        await dictate_and_answer(dictation, portal, TEXT, "Two, new line.")
        await portal.session_ended()
    async with Dictation(bus) as restarted:
        await restarted.type("Three.", "en")
    await until(lambda: len(editor) == 3)
    assert editor == [TEXT, " Two\n", "Three."]
    assert (portal.dialogs, portal.down, failures) == (1, set(), [])
    assert stat.S_IMODE((paths.state_dir() / "remote-desktop.json").stat().st_mode) == 0o600


async def test_the_clipboard_and_the_selection_are_put_back(dictation, portal, editor):
    picture = "P" * 300_000  # more than a pipe holds
    await programs.run(["wl-copy", "--type", "image/png"], picture, remedy="")
    await programs.run(["wl-copy", "--primary"], "selected", remedy="")
    await dictate_and_answer(dictation, portal, TEXT)
    assert await pasted("--type", "image/png") == picture
    assert await pasted("--primary") == "selected"
    assert editor == [TEXT]


async def test_what_is_copied_meanwhile_stays(dictation, portal, monkeypatch):
    monkeypatch.setattr(clipboard, "LINGER_TIME", 2)
    typing = asyncio.create_task(dictate_and_answer(dictation, portal, TEXT))
    await portal.pastes.get()
    assert await pasted("--primary") == TEXT
    await programs.run(["wl-copy"], "newer", remedy="")
    await typing
    assert await pasted() == "newer"


async def test_a_refusal_stands_and_the_text_goes_to_the_clipboard(dictation, portal, failures):
    await dictate_and_answer(dictation, portal, "One.", "Two.", share=False)
    assert await pasted() == "One. Two."
    await dictation.type("Three.", "en")
    assert await pasted() == "Three."
    assert portal.dialogs == 1
    assert len(failures) == 3
    assert "on the clipboard. The desktop did not allow typing" in failures[0]


async def test_text_that_no_window_takes_stays_on_the_clipboard(
    dictation, portal, failures, monkeypatch
):
    monkeypatch.setattr(clipboard, "PASTE_TIMEOUT", 0.05)
    await dictate_and_answer(dictation, portal, TEXT)
    assert await pasted() == TEXT
    assert "No window took the text" in failures[0]


@pytest.mark.parametrize("portal", ["GNOME"], indirect=True)
async def test_no_key_is_pressed_while_a_modifier_is_down(dictation, portal, failures, monkeypatch):
    monkeypatch.setattr(clipboard, "KEYS_UP_TIMEOUT", 0.2)
    holder = running("wtype", "-M", "ctrl", "-s", "600000")
    async with holder, running("stdbuf", "-oL", "wev") as window:
        await window.stdout.readuntil(b"Control")
        await dictate_and_answer(dictation, portal, TEXT)
    assert portal.pastes.empty()
    assert "A modifier key stayed down" in failures[0]


@pytest.mark.parametrize("portal", ["KDE"], indirect=True)
async def test_what_waits_when_the_daemon_stops_is_saved(bus, portal, monkeypatch):
    monkeypatch.setattr(module, "SHUTDOWN_TIMEOUT", 0)
    async with Dictation(bus) as dictation:
        typing = asyncio.create_task(dictation.type(TEXT, "en"))
        await until(lambda: portal.dialogs)
    await typing
    assert (paths.state_dir() / "dictation.txt").read_text() == f"{TEXT}\n"


async def test_wtype_ignores_another_keyboards_modifiers(dictation, compositor):
    holder = running("wtype", "-M", "ctrl", "-s", "600000")
    async with holder, running("stdbuf", "-oL", "wev") as window, asyncio.timeout(30):
        await window.stdout.readuntil(b"Control")
        await dictation.type("-a\n你好.", "en")
        shown = (await window.stdout.readuntil(b"utf8: '.'")).decode()
    assert "".join(re.findall("utf8: '(.*)'", shown)) == "-a 你好."
    assert re.findall(r"depressed: (\w+)", shown)[-1] == "00000000"


async def test_wtype_pastes_a_line_break_instead_of_pressing_enter(dictation, compositor, failures):
    keyboard = running("wtype", "-s", "600000")
    async with keyboard, running("stdbuf", "-oL", "wev") as window, asyncio.timeout(30):
        await window.stdout.readuntil(b"wl_keyboard] enter")
        typing = asyncio.create_task(dictation.type("One, new line, two.", "en"))
        shown = await window.stdout.readuntil(b"sym: Insert")
        assert await pasted() == "One\nTwo."
        await typing
    assert b"Shift" in shown
    assert b"Return" not in shown
    assert not failures
