"""Coins, dice and random numbers. They are drawn when the action runs."""

import random
import re
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from functools import partial

from voiced.skills.answers.figures import grouped
from voiced.skills.answers.question_text import question_in
from voiced.skills.base import Action, Outcome
from voiced.skills.numbers import with_exact_digits
from voiced.skills.patterns import patterns
from voiced.skills.sentence import Sentence
from voiced.skills.wording import Language, Wording

MAX_COUNT = 100
MAX_NUMBER = 10**12
_MAX_LISTED = 10

_PART = "chance"
_random = random.SystemRandom()


def match(sentence: Sentence) -> Action | None:
    rules = patterns(sentence.language, _PART)
    if rules.search("cue", question_in(sentence)) and rules.fullmatch("plain", _text(sentence)):
        return interpret(sentence)
    return None


def interpret(sentence: Sentence) -> Action | None:
    rules = patterns(sentence.language, _PART)
    text = _text(sentence)
    kind = next((kind for kind in _DRAWS if rules.search(kind, text)), None)
    if not kind or rules.search("not_a_draw", text):
        return None
    draw, names = _DRAWS[kind]
    slots: dict[str, int] = {}
    for name in names:
        if found := rules.search(name, text):
            slots |= {key: int(value) for key, value in found.groupdict().items() if value}
            text = text.replace(found[0], " ", 1)
    if re.search(r"\d", text):  # a number that the draw would ignore
        return None
    return _action(partial(draw, sentence.language, slots))


def _text(sentence: Sentence) -> str:
    text = with_exact_digits(question_in(sentence), sentence.language)
    return patterns(sentence.language, _PART).rewrite("numbers", text)


def _action(draw: Callable[[], Outcome]) -> Action:
    def again(sentence: Sentence) -> Action | None:
        is_again = patterns(sentence.language, _PART).fullmatch("again", question_in(sentence))
        return _action(draw) if is_again else None

    return Action.answering(lambda: replace(draw(), follow_up=again))


def _coins(language: Language, slots: dict[str, int]) -> Outcome:
    say = Wording(language, _PART).say
    count = slots.get("count", 1)
    if not 1 <= count <= MAX_COUNT:
        return Outcome(say("too_many", limit=MAX_COUNT), succeeded=False)
    heads = _random.getrandbits(count).bit_count()
    if count == 1:
        return Outcome(say("heads" if heads else "tails"))
    return Outcome(say("coins", count=count, heads=heads, tails=count - heads))


def _dice(language: Language, slots: dict[str, int]) -> Outcome:
    say = Wording(language, _PART).say
    count, sides = slots.get("count", 1), slots.get("sides", 6)
    if not 1 <= count <= MAX_COUNT:
        return Outcome(say("too_many", limit=MAX_COUNT), succeeded=False)
    if not 2 <= sides <= 1000:
        return Outcome(say("bad_sides"), succeeded=False)
    rolls = [_random.randint(1, sides) for _ in range(count)]
    reply = say(
        "die" if count == 1 else "dice" if count <= _MAX_LISTED else "many_dice",
        count=count,
        sides=sides,
        rolls=say("comma").join(map(str, rolls)),
        total=grouped(Decimal(sum(rolls)), language),
    )
    if bonus := slots.get("bonus"):
        reply += say("bonus", bonus=bonus, total=grouped(Decimal(sum(rolls) + bonus), language))
    return Outcome(reply)


def _number(language: Language, slots: dict[str, int]) -> Outcome:
    say = Wording(language, _PART).say
    low, high = sorted((slots.get("low", 1), slots.get("high", 100)))
    if max(-low, high) > MAX_NUMBER:
        return Outcome(say("too_large"), succeeded=False)
    numbers = {"low": low, "high": high, "number": _random.randint(low, high)}
    return Outcome(say("number", **{k: grouped(Decimal(n), language) for k, n in numbers.items()}))


# The pattern that shows each kind of draw, and those that take its numbers.
_DRAWS = {
    "dice": (_dice, ("bonus", "sides", "count")),
    "coin": (_coins, ("count",)),
    "number": (_number, ("range",)),
}
