"""Keeps users' and models' text from acting as anything but text."""

import re

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """The text without characters that would steer a terminal; tabs and newlines stay."""
    return _CONTROLS.sub("", text)


def after_phrase(phrase: str, text: str) -> str:
    """What follows `phrase` at the start of `text`, whatever their case and punctuation."""
    letters = r"[\W_]*".join(map(re.escape, filter(str.isalnum, phrase)))
    boundary = r"(?![^\W\u3400-\u9fff])" if phrase[-1].isascii() else ""
    start = re.match(rf"\W*{letters}{boundary}[\s,.:;!?，。：、]*", text, re.IGNORECASE)
    return text[start.end() :] if start and letters else ""
