"""How to talk to voiced, for the tray's tooltip and the first notification."""

import re

from voiced.desktop.hotkeys import NONE
from voiced.desktop.hotkeys.shortcuts import UNNAMED_KEY


def key_advice(hotkey: str) -> str:
    """From the hotkey as `status` describes it. Empty unless every key works."""
    if hotkey in ("", NONE) or f"{NONE}: " in hotkey:
        return ""
    key = re.split(r", | \(", hotkey)[0]
    if key == UNNAMED_KEY:
        key = "your voiced shortcut"
    if "tap to start" in hotkey:  # the desktop's own shortcut reports no release
        return f"Tap {key} and talk."
    return f"Hold {key} and talk."
