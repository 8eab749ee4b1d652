"""Reads the selected text, and writes the clipboard."""

from voiced.desktop import programs
from voiced.errors import VoicedError
from voiced.text import printable


async def selection() -> bytes:
    remedy = "select some text first."
    if programs.on_wayland():
        command = ["wl-paste", "--primary", "--no-newline", "--type", "text"]
    else:
        command = ["xclip", "-out", "-selection", "primary"]
    selected = await programs.run(command, remedy=remedy)
    if not selected.strip():
        raise VoicedError(f"Nothing is selected; {remedy}")
    return selected


def check() -> None:
    """Raises now if `copy` is bound to."""
    programs.require(_copier()[0])


async def copy(text: str) -> None:
    """Without control characters, since it may be pasted into a terminal."""
    await programs.run(_copier(), printable(text), remedy="check that the desktop is running.")


def _copier() -> list[str]:
    if programs.on_wayland():
        return ["wl-copy", "--type", "text/plain;charset=utf-8"]
    return ["xclip", "-in", "-selection", "clipboard"]
