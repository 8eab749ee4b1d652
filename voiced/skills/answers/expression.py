"""Works out a sum in symbols, and puts it into words as it was understood.

Every token must be used, so nothing that was said can be left out of the result.
"""

import re
from collections import deque
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction

from voiced.skills.answers.figures import grouped
from voiced.skills.answers.operations import NoResultError, Number, whole
from voiced.skills.numbers import AMOUNT, value_of
from voiced.skills.wording import Language, Wording

MAX_TOKENS = 100
PERCENT = "%"
CURRENCIES = ("$", "£", "€", "¥", "pounds")

_PI = Number(Fraction("3.14159265358979323846264338327950288419716939937510582"), is_exact=False)
_PREFIXES = {
    "sqrt": lambda number: number ** Number(Fraction(1, 2)),
    "cbrt": lambda number: number ** Number(Fraction(1, 3)),
    "double": lambda number: number * whole(2),
    "triple": lambda number: number * whole(3),
}
_SUFFIXES = {
    "squared": lambda number: number ** whole(2),
    "cubed": lambda number: number ** whole(3),
    "!": Number.factorial,
}
_WORDS = {*_PREFIXES, *_SUFFIXES, *CURRENCIES, *"+-*/^()%;", "mod", "of", "off", "then"}
_WORDS |= {"pi", "ans"}
_NUMBER = re.compile(rf"(?!0\d){AMOUNT}")  # "05" may have lost its decimal point
_TOKEN = re.compile(rf"{AMOUNT}|[a-z]+|\S")


class NotASumError(Exception):
    """The words are not a sum, or could be more than one."""


@dataclass(frozen=True)
class Term:
    number: Number
    said: str
    unit: str = ""  # PERCENT, or one of CURRENCIES
    is_plain: bool = False  # a single number, with nothing done to it
    is_open: bool = False  # as after "the square root of 9", a listener needs a pause to group it


class Parser:
    """By recursive descent. `previous` is the last result, for which "ans" stands."""

    def __init__(self, symbols: str, language: Language, previous: Term | None) -> None:
        self._tokens = deque(_TOKEN.findall(symbols))
        if not all(token in _WORDS or _NUMBER.fullmatch(token) for token in self._tokens):
            raise NotASumError
        if len(self._tokens) > MAX_TOKENS:
            raise NoResultError("too_long")
        self._language = language
        self._say = Wording(language, "arithmetic").say
        self._previous = previous

    def terms(self) -> list[Term]:
        """Those of a list, with ";" between them."""
        terms = [self._steps()]
        while self._take(";"):
            terms.append(self._steps())
        if self._tokens:
            raise NotASumError
        return terms

    def _take(self, *wanted: str) -> str:
        return self._tokens.popleft() if self._tokens and self._tokens[0] in wanted else ""

    def _steps(self) -> Term:
        term = self._sum(self._portion())
        while self._take("then"):
            term = self._sum(replace(term, said=self._say("then", a=term.said), is_open=False))
        return term

    def _sum(self, first: Term) -> Term:
        left = self._product(first)
        while sign := self._take("+", "-"):
            right = self._product(self._portion())
            change = right.number
            if right.unit == PERCENT and left.unit != PERCENT:  # 80 plus 10% is 88
                change, unit = change * left.number, left.unit
            elif left.unit == PERCENT and right.unit != PERCENT:
                raise NotASumError
            else:
                unit = common_unit([left, right])
            number = left.number + change if sign == "+" else left.number - change
            left = self._joined(number, left, sign, right, unit)
        return left

    def _product(self, left: Term) -> Term:
        while sign := self._take("*", "/", "mod"):
            left = self._multiplied(left, sign, self._portion())
        return left

    def _multiplied(self, left: Term, sign: str, right: Term) -> Term:
        unit = common_unit([term for term in (left, right) if term.unit != PERCENT])
        if sign == "/":
            number = left.number / right.number
            unit = "" if right.unit in CURRENCIES else unit
        elif sign == "mod":
            number = left.number % right.number
        elif sign == "off":
            number = right.number - right.number * left.number
        else:
            number = left.number * right.number
        return self._joined(number, left, sign, right, unit)

    def _joined(self, number: Number, left: Term, sign: str, right: Term, unit: str) -> Term:
        first = self._say("pause", a=left.said) if left.is_open else left.said
        is_open = right.is_open or sign in ("of", "off")
        return Term(number, self._say(sign, a=first, b=right.said), unit, is_open=is_open)

    def _portion(self) -> Term:
        is_fraction = bool(self._tokens) and "⁄" in self._tokens[0]
        left = self._power()
        if not (sign := self._take("of", "off")):
            return left
        if left.unit != PERCENT and not is_fraction:
            raise NotASumError
        return self._multiplied(left, sign, self._portion())

    def _power(self) -> Term:
        is_negative = bool(self._tokens) and self._tokens[0] == "-"
        base = self._operand()
        if suffix := self._take(*_SUFFIXES):
            return Term(_SUFFIXES[suffix](base.number), self._say(suffix, a=base.said))
        if not self._take("^"):
            return base
        exponent = self._operand()
        number = base.number**exponent.number
        if is_negative and number.value > 0:  # -2^2 is -4 in writing, and 4 to most people
            raise NotASumError
        return Term(number, self._say("^", a=base.said, b=exponent.said))

    def _operand(self) -> Term:
        if prefix := self._take(*_PREFIXES):
            inner = self._operand()
            unit = inner.unit if prefix in ("double", "triple") else ""
            said = self._say(prefix, a=inner.said)
            return Term(_PREFIXES[prefix](inner.number), said, unit, is_open=True)
        if self._take("("):
            inner = self._steps()
            if not self._take(")"):
                raise NotASumError
            return replace(inner, said=self._say("brackets", a=inner.said), is_open=False)
        if self._take("pi"):
            return Term(_PI, self._say("pi"), is_plain=True)
        if self._previous and self._take("ans"):
            return self._previous
        return self._literal()

    def _literal(self) -> Term:
        sign, unit = self._take("-"), self._take(*CURRENCIES)
        if not self._tokens or not _NUMBER.fullmatch(amount := self._tokens.popleft()):
            raise NotASumError
        unit = unit or self._take(PERCENT, *CURRENCIES)
        try:
            value = value_of(sign + amount) / (100 if unit == PERCENT else 1)
        except ZeroDivisionError:
            raise NoResultError("by_zero") from None
        if "⁄" in amount:
            said = amount.replace("⁄", "/").replace("&", self._say("mixed"))
        else:
            said = grouped(Decimal(amount), self._language)
        said = sign + (self._say(unit, a=said) if unit else said)
        return Term(Number(value), said, unit, is_plain=True)


def common_unit(terms: list[Term]) -> str:
    units = {term.unit for term in terms} - {""}
    if len(units) > 1:
        raise NotASumError
    return units.pop() if units else ""
