"""Matches patterns against a text that is still arriving."""

from collections import deque

import regex

Match = regex.Match[str]

_BEHIND = 100  # characters kept for patterns that look behind


class NeedMoreTextError(Exception):
    """The match depends on text that has not arrived yet."""


class Pattern:
    """A regular expression. It must match a bounded length, so that waiting for it is cheap."""

    def __init__(self, source: str) -> None:
        self.whole = regex.compile(source)
        # This never matches. It is partial if a path that is tried before a match runs out of text.
        self.unfinished = regex.compile(rf"(?>{source})(?<=\Z\A.)")


def before(found: Match) -> str:
    """The text before a match, as far as it is kept however the tokens are cut."""
    return found.string[max(found.start() - _BEHIND, 0) : found.start()]


class Scanner:
    """Gives the same matches however the text is cut into tokens."""

    def __init__(self) -> None:
        self._closed = False
        self._unread: deque[str] = deque()
        self._text = ""
        self._at = 0
        self._dropped = 0
        self._history: list[str] = []

    @property
    def position(self) -> int:
        return self._dropped + self._at

    @property
    def finished(self) -> bool:
        return self._closed and not self._unread and self._at == len(self._text)

    def feed(self, token: str) -> None:
        self._unread.append(token)
        self._history.append(token)

    def close(self) -> None:
        """Marks the end of the text."""
        self._closed = True

    def rewind(self, position: int) -> None:
        """Goes back to an earlier position, once the text is finished."""
        self._text, self._at, self._dropped = "".join(self._history), position, 0

    def peek(self, pattern: Pattern) -> Match | None:
        """The match at the current position. Raises if further text could still change it."""
        while (self._unread or not self._closed) and (
            self._at == len(self._text)
            or pattern.unfinished.match(self._text, self._at, partial=True)
        ):
            self._read()
        return pattern.whole.match(self._text, self._at)

    def take(self, pattern: Pattern) -> Match | None:
        """Like `peek`, and moves past the match."""
        if found := self.peek(pattern):
            self._at = found.end()
        return found

    def _read(self) -> None:
        if not self._unread:
            raise NeedMoreTextError
        used = max(self._at - _BEHIND, 0)
        self._text = self._text[used:] + self._unread.popleft()
        self._dropped += used
        self._at -= used
