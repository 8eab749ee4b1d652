"""Opens an installed application. The words only ever choose among the installed ones."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import ExitStack
from enum import IntEnum
from functools import lru_cache, partial

from voiced.skills.base import Action, FollowUp, Outcome
from voiced.skills.desktop.base import DesktopPart
from voiced.skills.desktop.interface import Application, Desktop
from voiced.skills.sentence import Sentence
from voiced.skills.topics import SkillTopic
from voiced.skills.wording import Language, Wording

MAX_CHOICES = 4  # that are read out


class _Fit(IntEnum):
    NAME = 0
    PROGRAM_NAME = 1
    GENERIC_NAME = 2
    END_OF_NAME = 3  # "Chrome", "browser"
    KEYWORD = 4  # or any word of a name; too loose, unless an application is surely meant


class ApplicationSkill(DesktopPart):
    name = "applications"
    topics = ("desktop",)

    def match(self, sentence: Sentence) -> Action | None:
        if not (request := self._is("request", sentence)):
            return None
        if request["noun"]:
            return self.interpret(sentence, "desktop") if request["open"] else None
        if sentence.follows_chat and not request["open"]:  # "start the quiz"
            return None
        loosest = _Fit.END_OF_NAME if request["open"] else _Fit.PROGRAM_NAME
        found = _find(request["name"], self._installed(), loosest)
        return self._opening(found, sentence.language) if found else None

    def interpret(self, sentence: Sentence, topic: SkillTopic) -> Action | None:
        language = sentence.language
        if self._has("not_request", sentence):
            return None
        if self._has("unnamed", sentence):
            return self._replying(language, "which", follow_up=self._choosing(self._installed()))
        if not (request := self._has("loose_request", sentence)):
            return None
        is_meant = topic == "desktop"
        name = request["name"]
        loosest = _Fit.KEYWORD if is_meant else _Fit.PROGRAM_NAME
        if found := _find(name, self._installed(), loosest):
            return self._opening(found, language)
        return self._replying(language, "not_installed", name=name) if is_meant else None

    def _installed(self) -> Sequence[Application]:
        return self._desktop.applications() if self._desktop else ()

    def _opening(self, found: Sequence[Application], language: Language) -> Action:
        names = [each.mandarin_name if language == "zh" else each.name for each in found]
        if len(found) > 1:
            choices = Wording(language, self.name).say("or").join(names[:MAX_CHOICES])
            return self._replying(language, "choose", self._choosing(found), choices=choices)
        if found[0].needs_terminal:
            return self._replying(language, "needs_terminal", name=names[0])
        return self._action(language, partial(_launch, found[0], names[0]), is_reversible=False)

    def _choosing(self, among: Sequence[Application]) -> FollowUp:
        def choose(sentence: Sentence) -> Action | None:
            if not (answer := self._is("answer", sentence)):
                return None
            loosest = _Fit.KEYWORD if len(among) <= MAX_CHOICES else _Fit.END_OF_NAME
            found = _find(answer["name"], among, loosest)
            return self._opening(found, sentence.language) if found else None

        return choose

    def _replying(
        self, language: Language, reply: str, follow_up: FollowUp | None = None, **values: str
    ) -> Action:
        async def say(_: Desktop, wording: Wording, __: ExitStack) -> Outcome:
            return Outcome(wording.say(reply, **values), succeeded=False, follow_up=follow_up)

        return self._action(language, say)


async def _launch(
    application: Application, name: str, desktop: Desktop, wording: Wording, _: ExitStack
) -> Outcome:
    result = await desktop.launch(application)
    return Outcome(wording.say(result, name=name), result == "opened")


def _find(name: str, among: Sequence[Application], loosest: _Fit) -> list[Application]:
    """Those that fit best, one of each name. Spaces do not count: the STT writes "fire fox"."""
    wanted = "".join(_words(name))
    fits = [
        (fit, each.needs_terminal, each)
        for each in among
        if (fit := _spellings(each).get(wanted)) is not None and fit <= loosest
    ]
    best = min((fit[:2] for fit in fits), default=None)
    by_name: dict[str, Application] = {}
    for *rank, each in fits:
        if tuple(rank) == best:
            by_name.setdefault(each.name, each)
    return list(by_name.values())


@lru_cache(4096)
def _spellings(application: Application) -> dict[str, _Fit]:
    names = [application.name, application.mandarin_name, *application.other_names]
    phrases = [_words(name) for name in (*names, *application.generic_names)]
    spellings = {
        _Fit.KEYWORD: [*application.keywords, *(word for words in phrases for word in words)],
        _Fit.END_OF_NAME: [
            "".join(words[start:]) for words in phrases for start in range(1, len(words))
        ]
        # Mandarin has no spaces: 浏览器 is the end of 网络浏览器.
        + [words[-1][-3:] for words in phrases if words and not words[-1].isascii()],
        _Fit.GENERIC_NAME: list(application.generic_names),
        _Fit.PROGRAM_NAME: list(application.program_names),
        _Fit.NAME: names,
    }
    return {"".join(_words(text)): fit for fit, texts in spellings.items() for text in texts}


def _words(text: str) -> list[str]:
    text = re.sub("['’]", "", unicodedata.normalize("NFKC", text).casefold())
    return re.findall(r"[\u4e00-\u9fff]+|[^\W_\u4e00-\u9fff]+", text)
