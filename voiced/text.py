"""Small operations on text that several packages need."""

import re
import unicodedata
from collections.abc import Iterable

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """The text without characters that would steer a terminal; tabs and newlines stay."""
    return _CONTROLS.sub("", encodable(text))


def encodable(text: str) -> str:
    """Replace lone surrogates, which UTF-8 cannot carry. Stray bytes and JSON escapes give them."""
    return text.encode(errors="replace").decode()


def width(text: str) -> int:
    """In columns: a Chinese character takes two."""
    return len(text) + sum(unicodedata.east_asian_width(each) in "WF" for each in text)


def any_of(texts: Iterable[str]) -> str:
    """A pattern for any of the texts, the longest first."""
    return f"(?:{'|'.join(map(re.escape, sorted(texts, key=len, reverse=True)))})"


def after_phrase(phrase: str, text: str, *, set_off: bool = False) -> str:
    """What follows `phrase` at the start of `text`, whatever their case and punctuation.

    With `set_off`, a comma or the like must follow the phrase.
    """
    letters = r"[\W_]*".join(map(re.escape, filter(str.isalnum, phrase)))
    boundary = r"(?![^\W\u3400-\u9fff])" if phrase[-1].isascii() else ""
    if set_off:
        boundary = r"\s*[,.:;!?，。：、]"
    start = re.match(rf"\W*{letters}{boundary}[\s,.:;!?，。：、]*", text, re.IGNORECASE)
    return text[start.end() :] if start and letters else ""
