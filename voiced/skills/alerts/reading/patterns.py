"""The regular expressions in a language's files, compiled on first use."""

import re
from functools import cache
from typing import Any

from voiced.skills.wording import Language, language_file

SLOT = "@"  # stands in a sentence where a time or a length was; plain text has no such sign
_REFERENCE = re.compile(r"(?<!\?P)<(\w+)>")


class Patterns:
    """A pattern is a string or a list of alternatives. `<name>` stands for one in [patterns]."""

    def __init__(self, language: Language, part: str) -> None:
        self._file = language_file(language, part)
        self._named = language_file(language, "alerts")["patterns"] | self._file["patterns"]
        self._compiled: dict[str, re.Pattern[str]] = {}
        self._tables: dict[str, dict[str, re.Pattern[str]]] = {}

    def __getitem__(self, name: str) -> re.Pattern[str]:
        if name not in self._compiled:
            self._compiled[name] = re.compile(self._expanded(self._named[name]))
        return self._compiled[name]

    def table(self, name: str) -> dict[str, re.Pattern[str]]:
        if name not in self._tables:
            rows = self._file[name].items()
            self._tables[name] = {key: re.compile(self._expanded(row)) for key, row in rows}
        return self._tables[name]

    def whole(self, table: str, text: str) -> str | None:
        """The key of the first pattern that is the whole text."""
        return next((key for key, each in self.table(table).items() if each.fullmatch(text)), None)

    def earliest(self, table: str, text: str) -> str | None:
        """The key of the pattern that is found nearest to the start of the text."""
        found = {key: each.search(text) for key, each in self.table(table).items()}
        starts = {key: match.start() for key, match in found.items() if match}
        return min(starts, key=starts.__getitem__, default=None)

    def keywords(self, text: str) -> tuple[str, ...]:
        """The words that could be part of an alert's name."""
        return tuple(self["not_a_keyword"].sub(" ", text.replace(SLOT, " ")).split())

    def _expanded(self, pattern: Any) -> str:
        text = pattern if isinstance(pattern, str) else "|".join(pattern)
        return f"(?:{_REFERENCE.sub(lambda name: self._expanded(self._named[name[1]]), text)})"


@cache
def patterns(language: Language, part: str = "alerts") -> Patterns:
    return Patterns(language, part)
