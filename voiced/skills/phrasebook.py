"""A skill's regular expressions, from its language file."""

import re
from collections.abc import Sequence
from functools import cache

from voiced.skills.wording import Language, language_file


class Phrasebook:
    """In `[patterns]`, a list stands for alternatives and `{name}` for another pattern.

    Any other table maps meanings to lists of patterns. Case is ignored.
    """

    def __init__(self, language: Language, part: str) -> None:
        self._file = language_file(language, part)
        self._compiled: dict[str, re.Pattern[str]] = {}

    def __getitem__(self, name: str) -> re.Pattern[str]:
        return self._compile(f"{{{name}}}")

    def classify(self, table: str, text: str) -> tuple[str, re.Match[str]] | None:
        """The first meaning that has a pattern for the whole text."""
        for meaning, patterns in self._file[table].items():
            for pattern in patterns:
                if found := self._compile(pattern).fullmatch(text):
                    return meaning, found
        return None

    def search(self, pattern: str, text: str) -> re.Match[str] | None:
        return self._compile(pattern).search(text)

    def series(self, parts: Sequence[str]) -> str:
        """As in "milk, eggs and tea"."""
        comma, last = self._file["series"]
        return str(last.join(filter(None, [comma.join(parts[:-1]), *parts[-1:]])))

    def _compile(self, pattern: str) -> re.Pattern[str]:
        if pattern not in self._compiled:
            self._compiled[pattern] = re.compile(self._expanded(pattern), re.IGNORECASE)
        return self._compiled[pattern]

    def _expanded(self, pattern: str | list[str]) -> str:
        return re.sub(
            r"\{([a-z_]+)\}",
            lambda name: f"(?:{self._expanded(self._file['patterns'][name[1]])})",
            pattern if isinstance(pattern, str) else "|".join(pattern),
        )


phrasebook = cache(Phrasebook)
