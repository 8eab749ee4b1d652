"""Keeps users' and models' text from acting as anything but text."""

import re

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """The text without characters that would steer a terminal; tabs and newlines stay."""
    return _CONTROLS.sub("", text)
