"""The [desktop] section."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from voiced.config.section import Section


def _checked_hotkey(hotkey: str) -> str:
    hotkey = hotkey.replace(" ", "") or "none"
    if not re.fullmatch(r"(?ai)((ctrl|alt|shift|super)\+)*\w+", hotkey):
        raise ValueError('write one key after any of ctrl+, alt+, shift+ and super+, or "none"')
    return hotkey


HotkeyText = Annotated[str, Field(max_length=100), AfterValidator(_checked_hotkey)]


class DesktopSettings(Section):
    hotkey: HotkeyText = "ctrl+alt+space"
    """The push-to-talk key, after any of ctrl+, alt+, shift+ and super+; or "none"."""

    dictate_hotkey: HotkeyText = "none"
    """A key, written like `hotkey`, that types what you say into the focused window."""

    hotkey_via: Literal["auto", "portal", "x11", "evdev"] = "auto"
    """How key presses are received; "auto" is the portal on Wayland and a grab on X11."""

    hotkey_device: str = Field("", max_length=200)
    """With evdev, part of the input device's name; empty for any device that has the key."""

    notifications: bool = True
    """Show desktop notifications: failures, tool calls to allow, and at first the key to hold."""

    tray: bool = True
    """Show the state in the desktop's tray, with a menu."""
