"""What the desktop's skills share: their patterns, and the reply when there is no desktop."""

import re
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from functools import partial

from voiced.skills.base import Action, Outcome, Skill
from voiced.skills.desktop.interface import Desktop
from voiced.skills.patterns import patterns
from voiced.skills.sentence import Sentence
from voiced.skills.wording import Language, Wording

Work = Callable[[Desktop, Wording, ExitStack], Awaitable[Outcome]]


class DesktopPart(Skill):
    """`interpret` also gets its siblings' topics, and then needs its subject to be named."""

    def __init__(self, desktop: Desktop | None) -> None:
        self._desktop = desktop

    def _has(self, name: str, sentence: Sentence) -> re.Match[str] | None:
        return patterns(sentence.language, self.name)[name].search(sentence.plain)

    def _is(self, name: str, sentence: Sentence) -> re.Match[str] | None:
        return patterns(sentence.language, self.name)[name].fullmatch(sentence.plain)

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
