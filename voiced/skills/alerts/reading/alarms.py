"""Reads requests about alarms and reminders."""

from dataclasses import dataclass, field, replace
from typing import Literal

from voiced.skills.alerts.reading import when
from voiced.skills.alerts.reading.keywords import SLOT, keywords
from voiced.skills.alerts.reading.lengths import only_length, without_lengths
from voiced.skills.alerts.reading.names import as_said, name_and_times
from voiced.skills.alerts.reading.when import When
from voiced.skills.patterns import patterns
from voiced.skills.rewording import clause_wordings
from voiced.skills.sentence import Sentence
from voiced.skills.wording import Language, language_file

_PART = "alarms"
_LONGEST_TIME = 100  # in characters

AlarmKind = Literal["alarm", "reminder"]


@dataclass(frozen=True)
class Target:
    """Which alarms are meant."""

    when: When = field(default_factory=When)
    keywords: tuple[str, ...] = ()
    is_all: bool = False
    is_next: bool = False
    is_once: bool = False  # only its next time, if it repeats
    ids: tuple[str, ...] = ()


@dataclass(frozen=True)
class AlarmRequest:
    verb: str  # set, ask, cancel, change, copy or name
    language: Language
    kind: AlarmKind = "alarm"
    times: tuple[When, ...] = (When(),)
    name: str = ""
    wakes: bool = False  # it is to wake somebody up
    shift_s: float = 0
    keeps_day: bool = True  # whether a new time of day is on the same day as the old one
    target: Target = field(default_factory=Target)


def plain(sentence: Sentence) -> AlarmRequest | None:
    """The request, if the whole sentence can mean nothing else."""
    found = patterns(sentence.language, _PART)
    if not found["cue"].search(sentence.plain) or found["not_ours"].search(sentence.plain):
        return None
    verb = found.meaning("plain", _outline(sentence))
    request = _request(verb.removesuffix("_if_timed"), sentence, "alarm") if verb else None
    if request and verb == "set_if_timed" and not request.times[0].has_time:
        return None  # "remind me about the French Revolution"
    return request


def by_subject(sentence: Sentence) -> AlarmRequest | None:
    """A request that calls a reminder "the one about the washing"."""
    found = patterns(sentence.language, _PART).fullmatch("cancel_by_subject", sentence.plain)
    if not found:
        return None
    target = _target(found["subject"], sentence.language)
    return AlarmRequest("cancel", sentence.language, "reminder", target=target)


def loose(sentence: Sentence, kind: AlarmKind) -> AlarmRequest | None:
    """`kind` is what is meant if the words do not say."""
    found = patterns(sentence.language, _PART)
    text = _outline(sentence)
    if found["not_ours"].search(sentence.plain) or not found["loose_cue"].search(text):
        return None
    if verb := found.earliest("loose", text):
        return _request(verb, sentence, kind)
    if found["several"].search(text):
        return _request("ask", sentence, kind)
    return _request("set", sentence, kind) if found["verbless"].search(text) else None


def answer(sentence: Sentence, request: AlarmRequest) -> AlarmRequest | None:
    """`request` with the answer to "When?"."""
    if said := _only_time(sentence):
        return replace(request, times=tuple(request.times[0].updated(each) for each in said))
    lacks_name = request.verb == "set" and request.kind == "reminder" and not request.name
    found = patterns(sentence.language, _PART)
    if not (lacks_name and found["rest_of_reminder"].match(_outline(sentence))):
        return None
    name, times = name_and_times(sentence, "reminder", start=0)
    return replace(request, name=name, times=(request.times[0].updated(times[0]),))


def follow_up(sentence: Sentence, said: When, *, takes_name: bool) -> AlarmRequest | None:
    """A request about the alarm that was just spoken of, whose time was given as `said`."""
    language = sentence.language
    found = patterns(language, _PART)
    text, lengths = without_lengths(sentence)
    shared = patterns(language, "alerts")
    verb = shared.meaning("follow_ups", text) or found.meaning("follow_ups", text)
    if verb in ("cancel", "ask"):
        target = Target(is_all=bool(shared["them"].search(text)))
        return AlarmRequest(verb, language, target=target)
    if verb in ("add", "subtract") and lengths:
        return AlarmRequest("change", language, shift_s=lengths[0] * (1 if verb == "add" else -1))
    keeps_day = said.has_day or not said.has_time
    if another := found.fullmatch("another", sentence.plain):
        times = _only_time(Sentence(another["time"]))
        return AlarmRequest("copy", language, times=times, keeps_day=keeps_day) if times else None
    is_correction = shared["correction"].search(sentence.plain)
    if is_correction and said.seconds and (seconds := only_length(sentence, said.seconds)):
        return AlarmRequest("change", language, times=(When(seconds=seconds),))
    # With no word of correction, only the half of the day is taken: "in the morning", "p.m."
    times = _only_time(sentence) if is_correction or said.is_ambiguous else None
    if times and (is_correction or times[0].given.keys() == {"period"}):
        return AlarmRequest("change", language, times=times[:1], keeps_day=keeps_day)
    if takes_name and (name := _name(sentence)):
        return AlarmRequest("name", language, name=name)
    return None


def choice(sentence: Sentence) -> Target | None:
    """The answer to "Which one?"."""
    text = patterns(sentence.language, _PART)["around_choice"].sub("", sentence.plain)
    if times := _only_time(Sentence(text)):
        return Target(times[0])
    target = _target(sentence.plain, sentence.language)
    return target if target.keywords or target.when.given else None


def _request(verb: str, sentence: Sentence, kind: AlarmKind) -> AlarmRequest | None:
    language = sentence.language
    found = patterns(language, _PART)
    if named := found.earliest("kinds", sentence.plain):
        kind = "reminder" if named == "reminder" else "alarm"
    if verb == "set":
        kind = "reminder" if found["reminds"].search(sentence.plain) else kind
        name, times = name_and_times(sentence, kind)
        wakes = bool(found["wakes"].search(sentence.plain))
        return AlarmRequest(verb, language, kind, times, name, wakes)
    if found["exception"].search(sentence.plain):
        return None
    request = _about_existing(verb, sentence, kind)
    if kind == "alarm" and (clauses := clause_wordings(sentence)):
        # A lead-in may give the day, but seldom an alarm's name: "I'm off tomorrow, so cancel…"
        names = _about_existing(verb, clauses[-1], kind).target.keywords
        return replace(request, target=replace(request.target, keywords=names))
    return request


def _about_existing(verb: str, sentence: Sentence, kind: AlarmKind) -> AlarmRequest:
    if verb == "change":
        return _change(sentence, kind)
    language = sentence.language
    return AlarmRequest(verb, language, kind, target=_target(sentence.plain, language))


def _change(sentence: Sentence, kind: AlarmKind) -> AlarmRequest:
    language = sentence.language
    found = patterns(language, _PART)
    request = AlarmRequest("change", language, kind)
    for to in found["to"].finditer(sentence.plain):
        if times := _only_time(Sentence(sentence.plain[to.end() :]), language):
            target = _target(sentence.plain[: to.start()], language)
            return replace(request, times=times[:1], target=target)
    text, lengths = without_lengths(sentence)
    if len(lengths) == 1 and (way := found.earliest("ways", text)):
        shift_s = lengths[0] if way == "later" else -lengths[0]
        return replace(request, shift_s=shift_s, target=_target(text.replace(SLOT, ""), language))
    return replace(request, target=_target(sentence.plain, language))


def _target(text: str, language: Language) -> Target:
    found = patterns(language, _PART)
    text = found.rewrite("target", text)
    parts = when.parts(text, language)
    rest = when.outline(text, parts)
    times = when.combined(parts)
    if len(times) > 1 or times[0].problem or times[0].seconds is not None:
        return Target(keywords=(text,))  # which no name has, so that nothing is touched
    return Target(
        times[0],
        keywords(rest, found),
        is_all=bool(found["several"].search(rest)),
        is_next=bool(found["next"].search(rest)),
        is_once=bool(found["once"].search(rest)),
    )


def _only_time(sentence: Sentence, language: Language | None = None) -> tuple[When, ...] | None:
    """If it is only a time, such as "seven", "make it 7:30" or "ten minutes"."""
    language = language or sentence.language
    text = patterns(language, "alerts")["around_answer"].sub("", sentence.plain)
    if len(text) > _LONGEST_TIME:
        return None
    for completion in language_file(language, _PART)["completions"]:
        whole = completion.format(text)
        parts = when.parts(whole, language)
        if patterns(language, _PART)["only_times"].fullmatch(when.outline(whole, parts)):
            return when.combined(parts)
    return None


def _name(sentence: Sentence) -> str:
    """The answer to "What is it about?", unless it is a question or a command."""
    found = patterns(sentence.language, _PART)
    if connector := found["connector"].match(sentence.plain):
        return as_said(sentence.plain[connector.end() :], sentence)
    if sentence.text.rstrip().endswith(("?", "？")) or found["not_a_name"].search(sentence.plain):
        return ""
    return as_said(sentence.plain, sentence)


def _outline(sentence: Sentence) -> str:
    return when.outline(sentence.plain, when.parts(sentence.plain, sentence.language))
