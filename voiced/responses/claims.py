"""Finds what a model must not say, as it streams: that it acted, what is so now, or a result."""

from functools import cache
from itertools import product
from typing import get_args

import regex

from voiced.responses.base import Previous
from voiced.skills import context
from voiced.skills.answers import unread
from voiced.skills.patterns import patterns
from voiced.skills.sentence import MAX_CHARACTERS, Sentence
from voiced.skills.wording import Language, Wording

_PART = "claims"
# Each kind of claim, with the refusal that takes its place.
_CORRECTIONS = {
    "claim": "not_done",
    "claim_if_asked": "not_done",
    "mention": "not_done",
    "observation": "unseen",
    "result": "arithmetic",
    "any_figure": "arithmetic",
}


class ClaimGuard:
    """Holds tokens back only while they may be the start of a claim."""

    def __init__(self, kinds: tuple[str, ...], language: Language) -> None:
        self.kind = ""  # of the claim that was found; nothing passes after one
        self._kinds = kinds
        self._language = language
        self._text = ""
        self._held: list[str] = []
        self._passed = 0
        self._cleared = 0  # no claim starts before this

    def feed(self, token: str) -> list[str]:
        """The tokens that may be spoken now."""
        self._text += token
        self._held.append(token)
        return self._pass(is_over=False)

    def close(self) -> list[str]:
        return self._pass(is_over=True)

    @property
    def has_declined(self) -> bool:
        """Whether the reply so far says only that the model cannot."""
        return bool(patterns(self._language, _PART).search("declines", self._text))

    def correction(self) -> str:
        """What voiced says in place of the claim and all that follows it."""
        passed = self._text[: self._passed]
        joint = Wording(self._language, _PART).say("break") * passed.rstrip()[-1:].isalnum()
        return joint + Wording(self._language, "refusals").say(_CORRECTIONS[self.kind])

    def _pass(self, *, is_over: bool) -> list[str]:
        if self.kind:
            return []
        text = self._text.replace("’", "'") + "\n" * is_over
        end = len(self._text)
        for kind, language in product(self._kinds, get_args(Language)):
            if found := _compiled(language, kind).search(text, self._cleared, partial=not is_over):
                end = min(end, found.start())
                # At the end of the text, "set" may yet become "settled".
                if not found.partial and (is_over or found.end() < len(text)):
                    self.kind = self.kind or kind
        self._cleared = end
        if not self.kind and "claim_if_asked" not in self._kinds and _is_opening(text):
            end = len(self._text)  # the TTS starts on a reply's first word
        passed = []
        while self._held and self._passed + len(self._held[0]) <= end:
            passed.append(self._held.pop(0))
            self._passed += len(passed[-1])
        if self.kind and end > self._passed:
            passed.append(self._text[self._passed : end])
            self._passed = end
        return passed


def guard_for(text: str, previous: Previous, *, in_doubt: bool = False) -> ClaimGuard | None:
    """For the reply to `text`. None if the model may say anything, as in a story.

    `in_doubt` says that the classifier nearly took it for a request.
    """
    sentence = Sentence(text[:MAX_CHARACTERS], previous.was_chat, previous.topic)
    found, said = patterns(sentence.language, _PART), sentence.verbatim
    names_ours = found.search("ours", said)
    if found.search("free", said) or (is_role_play(text, previous) and not names_ours):
        return None
    is_order = found.search("order", said) or (found.search("edit", said) and not previous.was_chat)
    may_follow_up = previous.follow_up and not found.search("asks", said)
    applies = {
        "claim": True,
        "claim_if_asked": in_doubt or names_ours or is_order or may_follow_up,
        "mention": previous.topic in ("timer", "alarm", "reminder") and not names_ours,
        "observation": context.asks_about_present(sentence),
        "result": found.search("number", said),
        "any_figure": unread.may_need_calculating(sentence),
    }
    return ClaimGuard(tuple(filter(applies.get, _CORRECTIONS)), sentence.language)


def is_role_play(text: str, previous: Previous) -> bool:
    sentence = Sentence(text[:MAX_CHARACTERS])
    found, said = patterns(sentence.language, _PART), sentence.verbatim
    if found.search("ends_role_play", said):
        return False
    return previous.was_role_play or bool(found.search("role_play", said))


def precompile() -> None:
    """So that no turn waits for it."""
    for language, kind in product(get_args(Language), _CORRECTIONS):
        _compiled(language, kind)


def _is_opening(text: str) -> bool:
    return any(patterns(each, _PART).fullmatch("opening", text) for each in get_args(Language))


@cache
def _compiled(language: Language, kind: str) -> regex.Pattern[str]:
    """Unlike re, regex can tell that a text may yet match."""
    return regex.compile(patterns(language, _PART).source(kind), regex.IGNORECASE)
