"""Removes inline reasoning, such as `<think>...</think>`, from streamed text."""

import re

_NAMES = ("think", "thinking", "thought", "reasoning")
_CLOSERS = {f"<{name}>": f"</{name}>" for name in _NAMES} | {"[THINK]": "[/THINK]"}
_TAGS = (*_CLOSERS, *_CLOSERS.values())
_TAG = re.compile("|".join(map(re.escape, _TAGS)))
_LONGEST = max(map(len, _TAGS))


class ReasoningFilter:
    def __init__(self) -> None:
        self._held = ""  # may be the start of a tag
        self._closer: str | None = None  # the tag that ends the reasoning under way
        self._begun = False

    def feed(self, token: str) -> str:
        """The text that can be shown now. A tag may be split between tokens anywhere."""
        text = self._held + token
        visible = ""
        while tag := _TAG.search(text):
            if self._closer is None:
                visible += text[: tag.start()]
                self._closer = _CLOSERS.get(tag[0])
            elif tag[0] == self._closer:
                self._closer = None
            text = text[tag.end() :]
        cut = _start_of_tag(text)
        self._held = text[cut:]
        return self._shown(visible if self._closer else visible + text[:cut])

    def flush(self) -> str:
        """What was held back and turned out not to be a tag."""
        return "" if self._closer else self._shown(self._held)

    def _shown(self, text: str) -> str:
        text = text if self._begun else text.lstrip()
        self._begun |= bool(text)
        return text


def _start_of_tag(text: str) -> int:
    for start in range(max(0, len(text) - _LONGEST), len(text)):
        if text[start] in "<[" and any(tag.startswith(text[start:]) for tag in _TAGS):
            return start
    return len(text)
