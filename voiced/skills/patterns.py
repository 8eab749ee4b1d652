"""The regular expressions in a skill's language file."""

import re
from collections.abc import Callable
from functools import cache

from voiced.skills.numbers import AMOUNT, NUMBER_WORD
from voiced.skills.wording import Language, language_file

_REFERENCE = re.compile(r"(?<!\?P)<(\w+)>")
_BUILT_IN = {"amount": AMOUNT, "number_word": NUMBER_WORD}

Source = str | list[str]


class Patterns:
    """A pattern is a string or a list of alternatives, and is compiled on first use.

    `[patterns]` names them, `[rewrites]` has pairs of a pattern and its replacement, and any other
    table maps meanings to patterns. In all, `<name>` stands for an entry of `[patterns]`: the
    file's own, that of the file which it `extends`, or that of common.toml. A file can also set
    `ignore_case` and `whole_words`.
    """

    def __init__(self, language: Language, part: str) -> None:
        self._file = language_file(language, part)
        self._named: dict[str, Source] = dict(_BUILT_IN)
        for each in ("common", self._file.get("extends", part), part):
            self._named |= language_file(language, each).get("patterns", {})
        self._compiled: dict[str, re.Pattern[str]] = {}

    def __getitem__(self, name: str) -> re.Pattern[str]:
        """All its alternatives as one. The methods that take a name try them in turn instead."""
        return self._compile(f"<{name}>")

    def source(self, name: str) -> str:
        """For another engine to compile."""
        return self._expanded(self._named[name])

    def fullmatch(self, name: str, text: str) -> re.Match[str] | None:
        return self._fullmatch(self._named[name], text)

    def search(self, name: str, text: str) -> re.Match[str] | None:
        found = (each.search(text) for each in self._alternatives(self._named[name]))
        return next(filter(None, found), None)

    def sub(self, name: str, replacement: Callable[[re.Match[str]], str], text: str) -> str:
        for pattern in self._alternatives(self._named[name]):
            text = pattern.sub(replacement, text)
        return text

    def without(self, name: str, text: str) -> str:
        return " ".join(self.sub(name, lambda _: "", text).split())

    def rewrite(self, name: str, text: str) -> str:
        for source, replacement in self._file["rewrites"][name]:
            text = self._compile(source).sub(replacement, text)
        return " ".join(text.split())

    def table(self, name: str) -> dict[str, re.Pattern[str]]:
        return {meaning: self._compile(source) for meaning, source in self._file[name].items()}

    def classify(self, table: str, text: str) -> tuple[str, re.Match[str]] | None:
        """The first meaning that has a pattern for the whole text, and its match."""
        for meaning, source in self._file[table].items():
            if found := self._fullmatch(source, text):
                return meaning, found
        return None

    def meaning(self, table: str, text: str) -> str | None:
        found = self.classify(table, text)
        return found[0] if found else None

    def earliest(self, table: str, text: str) -> str | None:
        """The meaning whose pattern is found nearest to the start of the text."""
        found = {meaning: each.search(text) for meaning, each in self.table(table).items()}
        starts = {meaning: match.start() for meaning, match in found.items() if match}
        return min(starts, key=starts.__getitem__, default=None)

    def precompile(self) -> None:
        """Of the file's `[patterns]` and `[rewrites]`, so that no turn waits for them."""
        for source in self._file.get("patterns", {}).values():
            self._alternatives(source)
        for pairs in self._file.get("rewrites", {}).values():
            self._alternatives([source for source, _ in pairs])

    def _fullmatch(self, source: Source, text: str) -> re.Match[str] | None:
        found = (each.fullmatch(text) for each in self._alternatives(source))
        return next(filter(None, found), None)

    def _alternatives(self, source: Source) -> list[re.Pattern[str]]:
        return [self._compile(each) for each in ([source] if isinstance(source, str) else source)]

    def _compile(self, source: Source) -> re.Pattern[str]:
        text = _joined(source)
        if text not in self._compiled:
            edge = r"\b" if self._file.get("whole_words") else ""
            flags = re.IGNORECASE if self._file.get("ignore_case") else 0
            self._compiled[text] = re.compile(edge + self._expanded(text) + edge, flags)
        return self._compiled[text]

    def _expanded(self, source: Source) -> str:
        text = _REFERENCE.sub(lambda name: self._expanded(self._named[name[1]]), _joined(source))
        return f"(?:{text})"


patterns = cache(Patterns)


def _joined(source: Source) -> str:
    return source if isinstance(source, str) else "|".join(source)
