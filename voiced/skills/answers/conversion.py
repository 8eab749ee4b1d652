"""Reads and answers a question about units."""

import asyncio
import re
from contextlib import ExitStack
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cache
from itertools import product

from voiced.skills.answers.figures import figure, grouped
from voiced.skills.answers.question_text import question_in
from voiced.skills.answers.units import Unit, convert, units
from voiced.skills.base import Action, Outcome
from voiced.skills.local_time import conventions
from voiced.skills.numbers import AMOUNT, value_of, with_exact_digits
from voiced.skills.patterns import patterns
from voiced.skills.sentence import Sentence
from voiced.skills.wording import Language, Wording

_PART = "units"
_MAX_NAMES = 4
_SIGNED = rf"(?<![\d.⁄&])-?(?!0\d|[\d&]*⁄0){AMOUNT}"
_IMPERIAL_COUNTRIES = ("GB", "IE", "AU", "NZ", "CA")
_SAID_TOGETHER = {("foot", "inch"): 12, ("pound", "ounce"): 16, ("stone", "pound"): 14}
_SAID_TOGETHER |= {("hour", "minute"): 60, ("minute", "second"): 60}


def match(sentence: Sentence) -> Action | None:
    rules = patterns(sentence.language, _PART)
    if not rules.search("cue", question_in(sentence)):
        return None
    outline, conversion = _read(sentence)
    if not rules.fullmatch("question", outline) or not conversion.is_whole(outline):
        return None
    # "How many miles in an hour?" is not about units, but cups to grams is.
    is_about_units = conversion.resolved() or conversion.is_by_ingredient()
    return Action(conversion.run) if is_about_units and not conversion.is_money() else None


def interpret(sentence: Sentence) -> Action | None:
    outline, conversion = _read(sentence)
    if patterns(sentence.language, _PART).without("filler", outline):
        return None
    return Action(conversion.run) if conversion.is_whole(outline) else None


def relates_units(sentence: Sentence) -> bool:
    """Whether it has an amount, and two units that convert to each other, other than of time."""
    _, conversion = _read(sentence)
    named = {conversion.meanings(name)[0] for name in conversion.sources + conversion.targets}
    kinds = [unit.kind for unit in named if unit.kind not in ("time", "money")]
    return bool(conversion.amounts) and len(set(kinds)) < len(kinds)


@dataclass(frozen=True)
class _Conversion:
    language: Language
    amounts: tuple[str, ...]  # one for each source; none if the question has no number
    sources: tuple[str, ...]  # several, as in "5 feet 10 inches"
    targets: tuple[str, ...]

    def is_whole(self, outline: str) -> bool:
        """Whether it has all that was said, for a question that is not a follow-up."""
        rules = patterns(self.language, _PART)
        if not self.sources or len(self.sources + self.targets) > _MAX_NAMES:
            return False
        if len(self.sources) > 1 and any(amount.startswith("-") for amount in self.amounts):
            return False
        if rules.search("ingredient", outline) and not self._kinds() <= {"mass", "volume", "money"}:
            return False
        return bool(self.amounts or self.targets) and not rules.search("apart", outline)

    def meanings(self, name: str) -> list[Unit]:
        imperial = conventions().country in _IMPERIAL_COUNTRIES
        return units(self.language).named(name, imperial=imperial)

    def resolved(self) -> tuple[list[Unit], list[Unit]] | None:
        """The likeliest meanings that are of one kind: ounces beside cups are fluid ounces."""
        for choice in product(*map(self.meanings, self.sources + self.targets)):
            sources, targets = list(choice[: len(self.sources)]), list(choice[len(self.sources) :])
            kinds = {unit.kind for unit in choice}
            if len(kinds) > 1 or sources == targets or len(set(sources)) < len(sources):
                continue
            if len(sources) == 1 or kinds != {"temperature"}:
                return sources, targets
        return None

    def is_by_ingredient(self) -> bool:
        return self._kinds() == {"mass", "volume"}

    def is_money(self) -> bool:
        return "money" in self._kinds()

    async def run(self, _: ExitStack) -> Outcome:
        say = Wording(self.language, _PART).say
        if self.is_money():
            return Outcome(say("money"), succeeded=False)
        if not self.targets:
            return Outcome(say("which_unit"), succeeded=False, follow_up=self._follow_up)
        if not (resolved := self.resolved()):
            source, target = (self.meanings(each[0])[0] for each in (self.sources, self.targets))
            reply = "by_ingredient" if self.is_by_ingredient() else "unrelated"
            return Outcome(say(reply, source=source.many, target=target.many), succeeded=False)
        sources, targets = resolved
        if not self.amounts and sources[0].kind == "temperature":  # no factor relates them
            question = say("how_many", unit=sources[0].many)
            return Outcome(question, succeeded=False, follow_up=self._follow_up)
        reply = await asyncio.to_thread(self._reply, sources, targets)
        # A follow-up must keep to the meanings that were chosen.
        source_names, target_names = (
            tuple(each.many.lower() for each in side) for side in resolved
        )
        chosen = replace(self, sources=source_names, targets=target_names)
        return Outcome(reply, follow_up=chosen._follow_up)

    def _kinds(self) -> set[str]:
        return {self.meanings(name)[0].kind for name in self.sources + self.targets}

    def _reply(self, sources: list[Unit], targets: list[Unit]) -> str:
        say = Wording(self.language, _PART).say
        amounts = list(zip(self.amounts or ("1",), sources, strict=True))
        values = [(value_of(amount), unit) for amount, unit in amounts]

        def quantity(number: str, unit: Unit) -> str:
            is_one = number == "1" or re.fullmatch(r"\d+/\d+", number)
            return say("quantity", number=number, unit=unit.one if is_one else unit.many)

        def written(amount: str) -> str:
            if "⁄" not in amount:
                return grouped(Decimal(amount), self.language)
            return amount.replace("⁄", "/").replace("&", say("mixed"))

        results = []
        ratio = _SAID_TOGETHER.get((targets[0].definition, targets[-1].definition))
        if ratio and len(targets) == 2 and (exact := convert(values, targets[1])) >= 0:
            total = round(exact, 1)
            large, small = (
                figure(Fraction(part), self.language).text for part in divmod(total, ratio)
            )
            about = figure(total, self.language, is_exact=total == exact).about
            both = say("and").join([quantity(large, targets[0]), quantity(small, targets[1])])
            results.append((about, both))
        else:
            for target in targets:
                number, about = figure(convert(values, target), self.language, places=2)
                results.append((about, quantity(number, target)))
        (about, first), *others = results
        # Between months and years, the length of a year does not matter.
        by_year = {unit.definition.startswith("common_") for unit in sources + targets}
        return say(
            "by_year" if len(by_year) > 1 else "result",
            source=say("and").join(quantity(written(amount), unit) for amount, unit in amounts),
            about=about,
            result=say("or").join([first, *map("".join, others)]),
        )

    def _follow_up(self, sentence: Sentence) -> Action | None:
        """Another unit, amount or quantity: "and in feet?", "what about 12?"."""
        if sentence.language != self.language and re.search(r"[^\W\d]", sentence.text):
            return None
        outline, new = _read(sentence)
        rest = patterns(self.language, _PART).without("follow_up", outline)
        if rest == "U":
            changed = replace(self, targets=new.sources)
        elif rest == "Q" and self.targets:
            changed = replace(new, targets=self.targets)
        elif re.fullmatch(_SIGNED, rest) and self.targets and len(self.sources) == 1:
            changed = replace(self, amounts=(rest,))
        else:
            return None
        return Action(changed.run) if changed.resolved() or not self.targets else None


@cache
def _quantity(language: Language) -> re.Pattern[str]:
    return re.compile(rf"(?:({_SIGNED}) ?)?({units(language).pattern})")


def _read(sentence: Sentence) -> tuple[str, _Conversion]:
    """The outline is the sentence with Q for each quantity, and U for each unit alone."""
    language = sentence.language
    rules = patterns(language, _PART)
    text = rules.rewrite("amounts", with_exact_digits(question_in(sentence), language))
    found = _quantity(language).findall(text)
    outline = _quantity(language).sub(lambda each: "Q" if each[1] else "U", text)
    amounts = tuple(amount for amount, _ in found if amount)
    sources = [name for amount, name in found if amount]
    targets = [name for amount, name in found if not amount]
    if targets and not sources:
        sources = [targets.pop(-1 if rules.search("target_first", outline) else 0)]
    return outline, _Conversion(language, amounts, tuple(sources), tuple(targets))
