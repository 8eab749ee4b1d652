"""What the desktop's skills share: their patterns, and the reply when there is no desktop."""

import re
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from functools import cache, partial

from voiced.skills.base import Action, Outcome, Skill
from voiced.skills.desktop.interface import Desktop
from voiced.skills.sentence import Sentence
from voiced.skills.wording import Language, Wording, language_file

Work = Callable[[Desktop, Wording, ExitStack], Awaitable[Outcome]]

_REFERENCE = re.compile(r"(?<!\?P)<(\w+)>")


class DesktopPart(Skill):
    """`interpret` also gets its siblings' topics, and then needs its subject to be named."""

    def __init__(self, desktop: Desktop | None) -> None:
        self._desktop = desktop

    def _has(self, name: str, sentence: Sentence) -> re.Match[str] | None:
        return pattern(sentence.language, self.name, name).search(sentence.plain)

    def _is(self, name: str, sentence: Sentence) -> re.Match[str] | None:
        return pattern(sentence.language, self.name, name).fullmatch(sentence.plain)

    def _action(
        self,
        language: Language,
        work: Work,
        *,
        is_reversible: bool = True,
        is_complete: bool = False,
    ) -> Action:
        if not self._desktop:
            outcome = Outcome(Wording(language, "desktop").say("no_desktop"), succeeded=False)
            run = Action.answering(lambda: outcome).run
        else:
            run = partial(work, self._desktop, Wording(language, self.name))
        return Action(run, is_reversible=is_reversible, is_complete=is_complete)


@cache
def pattern(language: Language, part: str, name: str) -> re.Pattern[str]:
    """One of the file's `[patterns]`. In English it matches only whole words."""
    source = _expanded(language_file(language, part)["patterns"], name)
    return re.compile(rf"\b{source}\b" if language == "en" else source)


def _expanded(patterns: dict[str, str | list[str]], name: str) -> str:
    """A list holds alternatives, and <name> stands for another pattern."""
    value = patterns[name]
    source = value if isinstance(value, str) else "|".join(value)
    return f"(?:{_REFERENCE.sub(lambda found: _expanded(patterns, found[1]), source)})"
