"""Reads requests about timers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from voiced.skills.alerts.reading.keywords import SLOT, keywords
from voiced.skills.alerts.reading.lengths import only_length, without_lengths
from voiced.skills.grammar import grammar, parse
from voiced.skills.patterns import patterns
from voiced.skills.sentence import Sentence
from voiced.skills.wording import Language

_PART = "timers"
_TAKE_NO_LENGTH = ("ask", "cancel", "pause", "resume", "restart")


@dataclass(frozen=True)
class TimerRequest:
    verb: str  # set, change, add, subtract, or one that takes no length
    language: Language
    seconds: float | None = None
    # Which timers are meant:
    name: str = ""
    length: float = 0
    is_for_all: bool = False
    ids: tuple[str, ...] = ()


def plain(sentence: Sentence, *, any_set: bool) -> TimerRequest | None:
    """The request, if the whole sentence can mean nothing else."""
    found = patterns(sentence.language, _PART)
    if not found["cue"].search(sentence.plain):
        return None
    text, lengths = without_lengths(sentence)
    if verb := found.meaning("plain", text) or (any_set and found.meaning("plain_if_set", text)):
        return _request(verb, sentence, text, lengths)
    if not (found["grammar_cue"].search(text) and (command := parse(sentence, _PART))):
        return None
    verb, _, noun = command.intent.partition("_")
    if verb == "set":
        return TimerRequest(verb, sentence.language, command.seconds, command.name)
    length = command.seconds or 0
    return TimerRequest(verb, sentence.language, None, command.name, length, noun == "timers")


def by_name(sentence: Sentence, names: Iterable[str]) -> TimerRequest | None:
    """A request that calls a timer only by one of these names: "how long has the rice got?"."""
    for name in filter(None, names):
        text, lengths = without_lengths(sentence)
        text = re.sub(rf"(?<![a-z]){re.escape(name.removesuffix('s'))}s?(?![a-z])", "#", text)
        if verb := patterns(sentence.language, _PART).meaning("by_name", text):
            return TimerRequest(verb, sentence.language, next(iter(lengths), None), name)
    return None


def loose(sentence: Sentence) -> TimerRequest | None:
    found = patterns(sentence.language, _PART)
    text, lengths = without_lengths(sentence)
    if found["not_a_timer"].search(text) or not found["loose_cue"].search(text):
        return None
    verb = found.earliest("loose", text) or ("set" if lengths else None)
    return _request(verb, sentence, text, lengths) if verb else None


def follow_up(sentence: Sentence, like_s: float) -> TimerRequest | None:
    """A request about the timer that was just spoken of, whose length is `like_s`."""
    language = sentence.language
    text, lengths = without_lengths(sentence)
    if verb := patterns(language, "alerts").meaning("follow_ups", text):
        is_for_all = bool(patterns(language, "alerts")["them"].search(text))
        return TimerRequest(verb, language, next(iter(lengths), None), is_for_all=is_for_all)
    if patterns(language, "alerts")["correction"].search(sentence.plain):
        seconds = only_length(sentence, like_s)
        return None if seconds is None else TimerRequest("change", language, seconds)
    return None


def choice(sentence: Sentence) -> TimerRequest | None:
    """The answer to "Which one?"."""
    text, lengths = without_lengths(sentence)
    name = " ".join(keywords(text, patterns(sentence.language, "alerts")))
    if not (name or lengths):
        return None
    return TimerRequest("ask", sentence.language, name=name, length=next(iter(lengths), 0))


def _request(verb: str, sentence: Sentence, text: str, lengths: list[float]) -> TimerRequest | None:
    language = sentence.language
    found = patterns(language, _PART)
    length = 0.0
    if verb in _TAKE_NO_LENGTH:
        length = lengths.pop() if lengths else 0
    elif verb != "set" and len(lengths) == 2 and (named := found["by_length"].search(text)):
        length = lengths.pop(text.count(SLOT, 0, named.start()))
    if len(lengths) > 1:
        return None
    seconds = lengths[0] if lengths and not found["inexact"].search(text) else None
    if verb == "set":
        return TimerRequest(verb, language, seconds, _new_name(text, language))
    name = " ".join(keywords(text, found))
    is_for_all = bool(found["all_timers"].search(text))
    if verb == "ask" and not found["named"].search(text):
        name = ""  # with no name it tells of every timer, which is never wrong
    return TimerRequest(verb, language, seconds, name, length, is_for_all)


def _new_name(text: str, language: Language) -> str:
    found = patterns(language, _PART)
    for pattern in found.table("names").values():
        if match := pattern.search(text):
            name = " ".join(keywords(match["name"], found))
            if grammar(language, _PART).is_name(name):
                return name
    return ""
