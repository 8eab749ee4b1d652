"""Types with xdotool."""

import asyncio
import re
import time

from voiced.desktop import programs, x11
from voiced.errors import VoicedError

MODIFIERS_TIMEOUT = 3.0
KEYS_UP_TIMEOUT = 120.0  # the key may be held for the whole of the next dictation

_POLL_INTERVAL = 0.02
_TERMINALS = re.compile(  # but not Mattermost
    "term(?!ost)|tty|konsole|rxvt|tilix|kgx|console|ptyxis|guake|yakuake|^st-", re.I
)
_REMEDY = "check DISPLAY."


async def type_text(text: str) -> None:
    """A line break is Shift+Enter, which sends no chat message; a terminal gets a space."""
    await keys_up(modifiers_timeout=MODIFIERS_TIMEOUT)
    if "\n" in text and _TERMINALS.search(await asyncio.to_thread(x11.focused_class)):
        text = re.sub("\n+", " ", text)
    for number, line in enumerate(text.split("\n")):
        if number:
            command = ["xdotool", "key", "--clearmodifiers", "shift+Return"]
            await programs.run(command, remedy=_REMEDY)
        if line:
            command = ["xdotool", "type", "--clearmodifiers", "--file", "-"]
            await programs.type_with(command, line, remedy=_REMEDY)


async def keys_up(modifiers_timeout: float = KEYS_UP_TIMEOUT) -> None:
    """Waits until no key is down; after `modifiers_timeout`, until only modifiers are.

    A held hotkey would swallow the text. And xdotool presses again the modifiers that it cleared,
    so one that the user let go of in the meantime would stick.
    """
    began = time.monotonic()
    waited = 0.0
    while await asyncio.to_thread(x11.any_key_is_down, modifiers=waited <= modifiers_timeout):
        await asyncio.sleep(_POLL_INTERVAL)
        waited = time.monotonic() - began
        if waited > KEYS_UP_TIMEOUT:
            raise VoicedError("A key stayed down; let go of it after dictating.")
