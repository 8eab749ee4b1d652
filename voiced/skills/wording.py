"""The languages of the built-in commands, and their replies."""

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal

Language = Literal["en", "zh"]

_UNITS = (86_400, 3600, 60, 1)


@cache
def language_file(language: Language, part: str) -> dict[str, Any]:
    """`part` is "common" or a skill's name."""
    file = Path(__file__).with_name("languages") / language / f"{part}.toml"
    return tomllib.loads(file.read_text(encoding="utf-8"))


class Wording:
    def __init__(self, language: Language, part: str) -> None:
        common = language_file(language, "common")
        self._replies: dict[str, str] = language_file(language, part)["replies"]
        self._words: dict[str, list[str]] = common["words"]
        self._space: str = common["space"]

    def say(self, reply: str, /, **values: object) -> str:
        return self._replies[reply].format(**values)

    def together(self, *sentences: str) -> str:
        return self._space.join(filter(None, sentences))

    def series(self, parts: Sequence[str]) -> str:
        """As in "milk, eggs and tea"."""
        return _joined(parts, *self._words["series"])

    def length(self, seconds: float) -> str:
        parts = []
        rest = max(round(seconds), 1)
        for unit, one, many in zip(_UNITS, self._words["one"], self._words["many"], strict=True):
            count, rest = divmod(rest, unit)
            if count:
                parts.append(one if count == 1 else many.format(count))
        return _joined(parts, *self._words["joints"])

    def timer(self, name: str, seconds: float) -> str:
        """A timer without a name goes by its length."""
        return self.say("named" if name else "unnamed", name=name, length=self.length(seconds))


def _joined(parts: Sequence[str], comma: str, last: str) -> str:
    return last.join(filter(None, [comma.join(parts[:-1]), *parts[-1:]]))
