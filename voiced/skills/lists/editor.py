"""What the editors of lists and of notes have in common."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from voiced.skills.lists.commands import Command, Context
from voiced.skills.lists.folder import Change, Folder
from voiced.skills.lists.markdown import Item
from voiced.skills.patterns import patterns
from voiced.skills.wording import Language, Wording
from voiced.text import printable


@dataclass(frozen=True)
class Result:
    reply: str
    context: Context
    succeeded: bool = True


class Editor:
    """Carries out one command. It blocks, and appends each change that it makes to `changes`."""

    def __init__(
        self, folder: Folder, language: Language, context: Context, changes: list[Change]
    ) -> None:
        self._folder = folder
        self._language = language
        self._context = context
        self._changes = changes
        self._patterns = patterns(language, "lists")
        self._wording = Wording(language, "lists")

    def _say(self, reply: str, /, **values: object) -> str:
        return printable(self._wording.say(reply, **values))

    def _ask(self, reply: str, command: Command, missing: Literal["name", "text"]) -> Result:
        return Result(reply, replace(self._context, waiting=(command, missing)), succeeded=False)

    def _is_pronoun(self, text: str) -> bool:
        return bool(self._patterns["pronoun"].fullmatch(text))

    def _page(self, command: Command, items: Sequence[Item], size: int) -> tuple[list[str], int]:
        """The texts to read out now, and how many will then have been read if more remain."""
        start = self._context.read if command.verb == "more" else 0
        stop = start + size
        return texts(items[start:stop]), stop if stop < len(items) else 0


def texts(items: Sequence[Item]) -> list[str]:
    return [item.text for item in items]
