"""The X display."""

import os
from contextlib import closing, suppress

from Xlib import error
from Xlib.display import Display

UNREACHABLE = (error.DisplayError, error.ConnectionClosedError, OSError)


def display_name() -> str:
    """Told nothing, X libraries would try TCP whenever the local socket is missing."""
    name = os.environ.get("DISPLAY", "")
    return f"unix/{name}" if name.startswith(":") else name


def any_key_is_down() -> bool:
    with suppress(*UNREACHABLE), closing(Display(display_name())) as display:
        return any(display.query_keymap())
    return False
