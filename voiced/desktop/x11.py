"""The X display."""

import os
from contextlib import closing, suppress
from itertools import chain

from Xlib import error
from Xlib.display import Display
from Xlib.xobject.drawable import Window

UNREACHABLE = (error.DisplayError, error.ConnectionClosedError, OSError)


def display_name() -> str:
    """Told nothing, X libraries would try TCP whenever the local socket is missing."""
    name = os.environ.get("DISPLAY", "")
    return f"unix/{name}" if name.startswith(":") else name


def any_key_is_down(*, modifiers: bool = True) -> bool:
    """`modifiers` says whether Ctrl, Shift and the like count."""
    with suppress(*UNREACHABLE), closing(Display(display_name())) as display:
        keymap = int.from_bytes(bytes(display.query_keymap()), "little")
        if not modifiers:
            for code in chain.from_iterable(display.get_modifier_mapping()):
                keymap &= ~(1 << code)
        return bool(keymap)
    return False


def focused_class() -> str:
    """The WM_CLASS of the program that has the keyboard focus; empty if it is unknown."""
    with suppress(*UNREACHABLE, error.XError), closing(Display(display_name())) as display:
        window = display.get_input_focus().focus
        while isinstance(window, Window):  # the focus may be on a part of the window
            if names := window.get_wm_class():
                return str(names[1])
            window = window.query_tree().parent
    return ""
