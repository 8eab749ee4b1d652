"""Types dictated text into the focused window."""

import asyncio
from contextlib import suppress

from voiced.desktop import environment, programs, x11
from voiced.text import printable

KEYS_UP_TIMEOUT = 3.0

_POLL_INTERVAL = 0.02
_LONGEST_PER_CHARACTER = 0.05


async def type_text(text: str) -> None:
    """As one line: Enter would send or run it, and Tab would move the focus."""
    line = " ".join(printable(" ".join(text.split())).split())
    if not line:
        return
    if environment.is_service():
        await environment.adopt_current()
    if programs.on_wayland():
        # wtype is a keyboard of its own, so it shares no modifiers with the real one.
        command = ["wtype", "-"]
        remedy = "dictation on Wayland needs a compositor such as sway or Hyprland."
    else:
        await _keys_up()
        command = ["xdotool", "type", "--clearmodifiers", "--file", "-"]
        remedy = "check DISPLAY."
    await programs.run(command, line, remedy=remedy, extra_s=len(line) * _LONGEST_PER_CHARACTER)


async def _keys_up() -> None:
    """A held hotkey would swallow the text.

    And xdotool presses again the modifiers that it cleared, so one that the user let go of in
    the meantime would stick.
    """
    with suppress(TimeoutError):
        async with asyncio.timeout(KEYS_UP_TIMEOUT):
            while True:
                if not await asyncio.to_thread(x11.any_key_is_down):
                    return
                await asyncio.sleep(_POLL_INTERVAL)
