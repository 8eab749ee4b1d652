"""Sums and percentages. A language's rewrites turn the words into symbols for the parser."""

import re
from dataclasses import dataclass, replace
from functools import partial

from voiced.skills.answers.expression import PERCENT, NotASumError, Parser, Term, common_unit
from voiced.skills.answers.figures import Figure, figure, money
from voiced.skills.answers.operations import NoResultError, whole
from voiced.skills.answers.question_text import question_in
from voiced.skills.base import Action, Outcome
from voiced.skills.numbers import AMOUNT, with_exact_digits
from voiced.skills.patterns import patterns
from voiced.skills.sentence import Sentence
from voiced.skills.wording import Language, Wording

_PART = "arithmetic"
_NAME = re.compile(r"\d+(?:[-/⁄]\d+)+")
_FRACTION = re.compile(r"\d+⁄\d+")
_ENDS_IN_BANG = re.compile(r"\d[!！]\W*$")
_IDIOMS = ("24⁄7", "50⁄50", "20⁄20")
_MAX_DENOMINATOR = 999


def match(sentence: Sentence) -> Action | None:
    symbols = _symbols(sentence)
    return None if _may_be_talk(symbols, sentence) else _action(symbols, sentence.language)


def interpret(sentence: Sentence) -> Action | None:
    if patterns(sentence.language, _PART).fullmatch("help", question_in(sentence)):
        question = Wording(sentence.language, _PART).say("which_sum")
        return Action.answering(lambda: Outcome(question, succeeded=False, follow_up=interpret))
    return None if is_idiom(sentence) else _action(_symbols(sentence), sentence.language)


def is_idiom(sentence: Sentence) -> bool:
    return _symbols(sentence) in _IDIOMS


def _may_be_talk(symbols: str, sentence: Sentence) -> bool:
    """As "half", "what is 9/11" and "the difference between 401 and 403" may be."""
    if patterns(sentence.language, _PART).search("command", sentence.text.lower()):
        return False
    is_name = _NAME.fullmatch(symbols) and symbols.replace("⁄", "/") in sentence.text
    return bool(is_name or _FRACTION.fullmatch(symbols) or symbols.startswith("difference:"))


def _follow_up(previous: Term, sentence: Sentence) -> Action | None:
    if action := match(sentence):  # "minus 5 plus 3" is a sum of its own
        return action
    symbols = _symbols(sentence, "follow_up")
    return _action(symbols, sentence.language, previous) if "ans" in symbols else None


def _tip_of(bill: str, sentence: Sentence) -> Action | None:
    rate = re.fullmatch(rf"({AMOUNT}) ?%?", _symbols(sentence))
    return _action(f"tip: {rate[1]}%;{bill}", sentence.language) if rate else None


def _symbols(sentence: Sentence, *first: str) -> str:
    rules = patterns(sentence.language, _PART)
    text = question_in(sentence)
    if not first and not rules.search("number", text):
        return ""
    text = rules.without("asking", with_exact_digits(text, sentence.language))
    for step in ("operands", *first, "phrases", "operators"):
        text = rules.rewrite(step, text)
    if _ENDS_IN_BANG.search(sentence.text):  # a factorial, or an exclamation?
        is_asked = text.isdigit() and text != question_in(sentence)
        return f"{text}!" if is_asked or "!" in text else ""
    return text


def _action(symbols: str, language: Language, previous: Term | None = None) -> Action | None:
    form, _, rest = symbols.rpartition(":")
    if not rest or form not in _FORMS:
        return None
    try:
        terms = Parser(rest, language, previous).terms()
        outcome = _FORMS[form](_Sum(rest, terms, language))
    except NotASumError:
        return None
    except NoResultError as error:
        outcome = Outcome(Wording(language, _PART).say(str(error)), succeeded=False)
    return Action.answering(lambda: outcome)


@dataclass(frozen=True)
class _Sum:
    """Each public method is a form of question, which the rewrites name before a colon."""

    symbols: str
    terms: list[Term]
    language: Language

    def plain(self) -> Outcome:
        (term,) = self._exactly(1)
        if term.is_plain and not _FRACTION.fullmatch(self.symbols):
            raise NotASumError
        as_fraction = "⁄" in self.symbols and not term.is_plain and not term.unit
        as_fraction &= abs(term.number.value) < 1
        return self._outcome(term, "both" if as_fraction and _fraction(term) else "result")

    def decimal(self) -> Outcome:
        return self._outcome(replace(*self._exactly(1), unit=""))

    def percent(self) -> Outcome:
        return self._outcome(replace(*self._exactly(1), unit=PERCENT))

    def fraction(self) -> Outcome:
        (term,) = self._exactly(1)
        return self._outcome(replace(term, unit=""), "fraction" if _fraction(term) else "result")

    def total(self) -> Outcome:
        return self._outcome(self._listed("total"))

    def average(self) -> Outcome:
        total = self._listed("average")
        return self._outcome(replace(total, number=total.number / whole(len(self.terms))))

    def difference(self) -> Outcome:
        small, large = sorted(self._exactly(2), key=lambda term: term.number.value)
        return self._outcome(
            replace(self._listed("difference"), number=large.number - small.number)
        )

    def share(self) -> Outcome:
        part, entire = self._exactly(2)
        common_unit(self.terms)
        said = self._say("share", a=part.said, b=entire.said)
        return self._outcome(Term(part.number / entire.number, said, PERCENT))

    def change(self) -> Outcome:
        old, new = self._exactly(2)
        common_unit(self.terms)
        if old.number.value < 0:
            raise NotASumError
        said = self._say("change", a=old.said, b=new.said)
        return self._outcome(Term((new.number - old.number) / old.number, said, PERCENT))

    def tip(self) -> Outcome:
        if len(self.terms) == 1:
            follow_up = partial(_tip_of, self.symbols)
            return Outcome(self._say("which_tip"), succeeded=False, follow_up=follow_up)
        rate, bill = self._exactly(2)
        said = self._say("tip", a=rate.said, b=bill.said)
        tip = Term(rate.number * bill.number, said, bill.unit)
        total = self._figure(replace(tip, number=tip.number + bill.number))
        return self._outcome(tip, "with_total", total=total.about + total.text)

    def _exactly(self, count: int) -> list[Term]:
        if len(self.terms) != count:
            raise NotASumError
        return self.terms

    def _listed(self, name: str) -> Term:
        *others, last = self.terms
        if not others or len({term.unit == PERCENT for term in self.terms}) > 1:
            raise NotASumError
        series = Wording(self.language, _PART).series([term.said for term in self.terms])
        said = self._say(name, terms=series)
        total = sum((term.number for term in others), last.number)
        return Term(total, said, common_unit(self.terms))

    def _figure(self, term: Term) -> Figure:
        value, is_exact = term.number.value, term.number.is_exact
        if not term.unit:
            return figure(value, self.language, is_exact=is_exact)
        if term.unit == PERCENT:
            shown = figure(abs(value) * 100, self.language, places=2, is_exact=is_exact)
        else:
            shown = money(abs(value), self.language, is_exact=is_exact)
        return Figure("-" * (value < 0) + self._say(term.unit, a=shown.text), shown.about)

    def _outcome(self, term: Term, reply: str = "result", **more: str) -> Outcome:
        result, about = self._figure(term)
        text = self._say(
            reply, sum=term.said, about=about, result=result, fraction=_fraction(term), **more
        )
        previous = Term(term.number, about + result, term.unit, is_plain=True)
        return Outcome(text[0].upper() + text[1:], follow_up=partial(_follow_up, previous))

    def _say(self, reply: str, **values: str) -> str:
        return Wording(self.language, _PART).say(reply, **values)


def _fraction(term: Term) -> str:
    """The result as a fraction, if that is short enough to say."""
    value = term.number.value
    is_short = abs(value.numerator) < 100 and 1 < value.denominator <= _MAX_DENOMINATOR
    return str(value) if is_short and term.number.is_exact else ""


_FORMS = {
    "": _Sum.plain,
    "decimal": _Sum.decimal,
    "percent": _Sum.percent,
    "fraction": _Sum.fraction,
    "total": _Sum.total,
    "average": _Sum.average,
    "difference": _Sum.difference,
    "share": _Sum.share,
    "change": _Sum.change,
    "tip": _Sum.tip,
}
