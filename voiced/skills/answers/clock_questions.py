"""Reads a question about the time or the date. Every word must be a slot, or known to be idle."""

import re
from dataclasses import dataclass, replace

from voiced.skills.answers.clock_slots import Period, Slot, Slots, Time
from voiced.skills.answers.days import Day, Span
from voiced.skills.answers.places import HERE, Place
from voiced.skills.answers.question_text import question_in
from voiced.skills.patterns import Patterns, patterns
from voiced.skills.sentence import Sentence
from voiced.skills.wording import Language

_MAX_FOLLOW_UP = 50  # characters

# In the order in which they are tried, with the slots that each can have: Days, Places, a Span,
# a Time, a month or Year. The language file has a pattern for each, and one for its own words.
_INTENTS = {
    "convert": "PPT",
    "difference": "PP",
    "zone": "P",
    "until": "DD?|T",
    "length": "Y",
    "leap": "Y?",
    "time": "P?S?",
    "date": "D?P?S?",
    "year": "",
    "month": "",
    "week": "",
}


@dataclass(frozen=True)
class Question:
    language: Language
    intent: str
    places: tuple[Place, ...] = ()  # in a conversion, the source and then the target
    days: tuple[Day, ...] = ()
    time: Time | None = None
    span: Span | None = None
    period: Day | None = None
    unit: str = "days"  # in which to count
    is_past: bool = False
    unknown_place: str = ""

    def is_answerable(self) -> bool:
        singles = {"S": self.span, "T": self.time, "Y": self.period}
        slots = "D" * len(self.days) + "P" * len(self.places)
        slots += "".join(letter for letter, slot in singles.items() if slot)
        if self.span and self.span.seconds and self.days:
            return False
        if self.intent == "time" and self.span and (self.span.months or self.span.days):
            return False
        return bool(re.fullmatch(_INTENTS[self.intent], slots))


def match(sentence: Sentence) -> Question | None:
    rules, text = patterns(sentence.language, "clock"), question_in(sentence)
    if not rules.search("cue", text):
        return None
    slots = Slots(text, sentence.language, needs_place_cue=True)
    if not slots.all and not rules.fullmatch("plain", slots.outline):
        return None
    if rules.search("statement", slots.outline):
        return None
    question = _question(slots.outline, slots.all, sentence.language)
    if question and sentence.follows_chat and any(day == Day(day=day.day) for day in question.days):
        return None  # "when was the first?"
    return question


def interpret(sentence: Sentence) -> Question | None:
    language = sentence.language
    rules = patterns(language, "clock")
    slots = Slots(question_in(sentence), language)
    outline = rules.rewrite("loose", slots.outline)
    if question := _question(outline, slots.all, language):
        return question
    found = rules.search("unknown_place", outline)
    name = rules.without("filler", found["name"]) if found else ""
    if not found or not name or name not in outline:
        return None
    question = _question(outline.replace(name, "", 1), slots.all, language)
    if not question or question.intent != "time" or question.span:
        return None
    if question.places and question.places[0].is_region:  # a small town in a known state
        return question
    return None if question.places else replace(question, unknown_place=name.title())


def follow_up(question: Question, sentence: Sentence) -> Question | None:
    """The same question about another place, date or time: "and in Tokyo?"."""
    text = question_in(sentence)
    if sentence.language != question.language or len(text) > _MAX_FOLLOW_UP:
        return None
    rules = patterns(question.language, "clock")
    slots = Slots(text, question.language)
    if len(slots.all) != 1 or not rules.fullmatch("follow_up", slots.outline):
        return None
    match slots.all[0]:
        case Place() as place:
            changed = replace(question, places=_with(question.places, place), unknown_place="")
        case Day() as day:
            changed = replace(question, days=(*question.days[:-1], day), span=None)
        case Time() as time:
            changed = replace(question, time=time)
        case Span() as span:
            changed = replace(question, span=_total([span], rules, slots.outline), days=())
        case Period(day):
            changed = replace(question, period=day)
    return changed if changed.is_answerable() else None


def _with(places: tuple[Place, ...], new: Place) -> tuple[Place, ...]:
    """In place of the one that was too wide to answer for, or else of the last but "here"."""
    if len(places) < 2:
        return (new,)
    is_first = places[1] == HERE or len(places[0].main) > 1
    return (new, places[1]) if is_first else (places[0], new)


def _question(outline: str, slots: list[Slot], language: Language) -> Question | None:
    rules = patterns(language, "clock")
    spans = [slot for slot in slots if isinstance(slot, Span)]
    times = [slot for slot in slots if isinstance(slot, Time)]
    periods = [slot.day for slot in slots if isinstance(slot, Period)]
    days = [slot for slot in slots if isinstance(slot, Day)]
    is_past = bool(rules.search("past", outline))
    if len(times) > 1 or len(periods) > 1 or (spans and not rules.search("shift", outline)):
        return None
    if rules.search("spans_apart", outline):
        return None
    if not slots and rules.search("not_now", outline):  # "what day was it?"
        return None
    for intent in _INTENTS:
        if not (found := rules.search(intent, outline)):
            continue
        rest = rules.without("shift_words", outline) if spans else outline
        if rules.without("filler", rules.without(f"{intent}_words", rest)):
            continue
        question = Question(
            language,
            intent,
            places=_places(intent, outline, slots, rules),
            days=tuple(days if intent == "until" else dict.fromkeys(days)),
            time=times[0] if times else None,
            span=_total(spans, rules, outline) if spans else None,
            period=periods[0] if periods else None,
            unit=next(
                (unit for unit in ("weeks", "months") if found.groupdict().get(unit)), "days"
            ),
            is_past=is_past,
        )
        if question.is_answerable():
            return question
    return None


def _places(intent: str, outline: str, slots: list[Slot], rules: Patterns) -> tuple[Place, ...]:
    places = [slot for slot in slots if isinstance(slot, Place)]
    if intent not in ("convert", "difference") or not set(places) - {HERE}:
        return tuple(place for place in places if place != HERE)
    if len(places) == 1:
        places.append(HERE)
    if intent == "convert":
        found = rules.search("source", outline)
        is_first = found and "P" not in outline[: found.start("source")]
        if not is_first and (found or outline.count("P") == 1):
            places.reverse()
    return tuple(places)


def _total(spans: list[Span], rules: Patterns, outline: str) -> Span:
    sign = -1 if rules.search("backwards", outline) else 1
    return Span(*(sign * sum(parts) for parts in zip(*spans, strict=True)))
