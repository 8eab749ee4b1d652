"""Matches what was said against the `phrases` of the declared commands."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from voiced.config.arguments import PLACEHOLDER
from voiced.config.sections.tools import CommandSettings, Parameter
from voiced.tools.tool import Json

MAX_CHARACTERS = 500

_GAP = r"[\W_]*"
_POLITENESS = rf"(?:(?:please|ok|okay|hey|(?:can|could|would) you)\b{_GAP}|请|帮我)*"
_VALUES = {
    "integer": r"-?\d{1,18}",
    "number": r"-?\d{1,18}(?:\.\d+)?",
    "boolean": "on|off|yes|no|true|false|开|关",
    "string": r"\w.*?",
}


class SpokenCall(NamedTuple):
    name: str
    arguments: Json


class SpokenPhrases:
    """Case, spacing and punctuation make no difference."""

    def __init__(self, commands: Mapping[str, CommandSettings]) -> None:
        self._commands = commands
        self._patterns = [
            (name, _pattern(phrase, command.parameters))
            for name, command in commands.items()
            for phrase in command.phrases
        ]

    def match(
        self, sentence: str, reword: Callable[[str], str], names: Sequence[str] | None
    ) -> SpokenCall | None:
        """`reword` gives a second form to try. `names` limits the commands, as a profile does."""
        if not self._patterns or len(sentence) > MAX_CHARACTERS:
            return None
        wordings = (sentence, reword(sentence))
        for name, pattern in self._patterns:
            for text in wordings if names is None or name in names else ():
                if found := pattern.fullmatch(text):
                    parameters = self._commands[name].parameters
                    said = found.groupdict().items()
                    return SpokenCall(name, {key: _value(v, parameters[key]) for key, v in said})
        return None


def _pattern(phrase: str, parameters: Mapping[str, Parameter]) -> re.Pattern[str]:
    def parts() -> Iterator[str]:
        for index, part in enumerate(PLACEHOLDER.split(phrase)):
            if index % 2:
                parameter = parameters[part]
                choices = "|".join(_letters(str(choice)) for choice in parameter.choices)
                value = choices or _VALUES[parameter.type]
                yield rf"(?<![A-Za-z0-9.])(?P<{part}>{value})(?![A-Za-z0-9])"
            elif letters := _letters(part):
                yield letters

    body = f"{_GAP}?".join(parts())
    return re.compile(rf"{_GAP}{_POLITENESS}{body}{_GAP}(?:please{_GAP})?", re.IGNORECASE)


def _letters(text: str) -> str:
    return _GAP.join(filter(str.isalnum, text))


def _value(said: str, parameter: Parameter) -> object:
    for choice in parameter.choices:
        if re.fullmatch(_letters(str(choice)), said, re.IGNORECASE):
            return choice
    match parameter.type:
        case "integer":
            return int(said)
        case "number":
            return float(said)
        case "boolean":
            return said.lower() in ("on", "yes", "true", "开")
    return said
