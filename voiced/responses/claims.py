"""Finds what a model must not say, as it streams: that it acted, what is set, or a sum's result."""

from functools import cache
from itertools import compress, product
from typing import get_args

import regex

from voiced.responses.base import Previous
from voiced.skills.patterns import patterns
from voiced.skills.sentence import MAX_CHARACTERS, Sentence
from voiced.skills.wording import Language, Wording

_PART = "claims"
_KINDS = ("claim", "claim_if_asked", "result")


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

    def correction(self) -> str:
        """What voiced says in place of the claim and all that follows it."""
        wording = Wording(self._language, _PART)
        passed = self._text[: self._passed]
        joint = wording.say("break") if passed.rstrip()[-1:].isalnum() else ""
        return joint + wording.say("not_worked_out" if self.kind == "result" else "not_done")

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


def guard_for(text: str, previous: Previous) -> ClaimGuard | None:
    """For the reply to `text`. None if the model may say anything, as in a story."""
    sentence = Sentence(text[:MAX_CHARACTERS])
    found, said = patterns(sentence.language, _PART), sentence.verbatim
    names_ours = found.search("ours", said)
    if found.search("free", said) or (previous.was_role_play and not names_ours):
        return None
    # In mid-conversation, "change it" is about the model's last reply.
    is_order = found.search("order", said) and not previous.was_chat
    may_follow_up = previous.follow_up and not found.search("asks", said)
    is_asked = names_ours or is_order or may_follow_up
    applies = (True, is_asked, found.search("number", said))
    return ClaimGuard(tuple(compress(_KINDS, applies)), sentence.language)


def is_role_play(text: str) -> bool:
    sentence = Sentence(text[:MAX_CHARACTERS])
    return bool(patterns(sentence.language, _PART).search("role_play", sentence.verbatim))


def precompile() -> None:
    """So that no turn waits for it."""
    for language, kind in product(get_args(Language), _KINDS):
        _compiled(language, kind)


def _is_opening(text: str) -> bool:
    return any(patterns(each, _PART).fullmatch("opening", text) for each in get_args(Language))


@cache
def _compiled(language: Language, kind: str) -> regex.Pattern[str]:
    """Unlike re, regex can tell that a text may yet match."""
    return regex.compile(patterns(language, _PART).source(kind), regex.IGNORECASE)
