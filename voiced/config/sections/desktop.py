"""The [desktop] section."""

import re
from typing import Literal

from pydantic import Field, field_validator

from voiced.config.section import Section


class DesktopSettings(Section):
    hotkey: str = Field("ctrl+alt+space", max_length=100)
    """The push-to-talk key, after any of ctrl+, alt+, shift+ and super+; or "none"."""

    dictate_hotkey: str = Field("none", max_length=100)
    """A key, written like `hotkey`, that types what you say into the focused window."""

    hotkey_via: Literal["auto", "portal", "x11", "evdev"] = "auto"
    """How the key is heard; "auto" is the portal on Wayland and a grab on X11."""

    hotkey_device: str = Field("", max_length=200)
    """With evdev, part of the input device's name; empty for any device that has the key."""

    notifications: bool = True
    """Show failures as desktop notifications."""

    @field_validator("hotkey", "dictate_hotkey")
    @classmethod
    def _is_a_chord(cls, hotkey: str) -> str:
        hotkey = hotkey.replace(" ", "") or "none"
        if not re.fullmatch(r"(?ai)((ctrl|alt|shift|super)\+)*\w+", hotkey):
            raise ValueError('write one key after any of ctrl+, alt+, shift+ and super+, or "none"')
        return hotkey
