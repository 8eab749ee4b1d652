"""Arithmetic on fractions, with a bound on the size of every result."""

import math
from dataclasses import dataclass
from decimal import Context
from fractions import Fraction

from voiced.skills.answers.figures import as_decimal

MAX_DIGITS = 100
_MAX_BITS = 10_000  # of an exact fraction; (1 + 1/1000) ^ 100000 is small, but long
_CANCELLED = Fraction(1, 10**40)  # far above the error of 60 digits


class NoResultError(Exception):
    """The sum was understood, and has no result. The argument names the reply."""


@dataclass(frozen=True)
class Number:
    value: Fraction
    is_exact: bool = True

    def __post_init__(self) -> None:
        if self.value and not Fraction(1, 10**MAX_DIGITS) <= abs(self.value) <= 10**MAX_DIGITS:
            raise NoResultError("too_large")

    def __add__(self, other: Number) -> Number:
        total = self.value + other.value
        if not (self.is_exact and other.is_exact) and abs(total) < abs(self.value) * _CANCELLED:
            total = Fraction()  # all that is left is the error of a root
        return self._with(other, total)

    def __sub__(self, other: Number) -> Number:
        return self + Number(-other.value, other.is_exact)

    def __mul__(self, other: Number) -> Number:
        return self._with(other, self.value * other.value)

    def __truediv__(self, other: Number) -> Number:
        if not other.value:
            raise NoResultError("by_zero")
        return self._with(other, self.value / other.value)

    def __mod__(self, other: Number) -> Number:
        return self - other * self._with(other, Fraction(math.floor((self / other).value)))

    def __pow__(self, other: Number) -> Number:
        base, exponent = self.value, other.value
        if not base:
            if exponent <= 0:
                raise NoResultError("undefined")
            return self
        if base < 0 and (exponent.denominator % 2 == 0 or not other.is_exact):
            raise NoResultError("not_real")
        if abs(as_decimal(abs(base)).log10() * as_decimal(exponent)) > MAX_DIGITS + 1:
            raise NoResultError("too_large")
        sign = -1 if base < 0 and exponent.numerator % 2 else 1
        root = _exact_root(abs(base), exponent.denominator)
        if root and _bits(root) * abs(exponent.numerator) <= _MAX_BITS:
            return self._with(other, sign * root**exponent.numerator)
        power = Context(prec=60).power(as_decimal(abs(base)), as_decimal(exponent))
        return Number(sign * Fraction(power), is_exact=False)

    def factorial(self) -> Number:
        if self.value < 0 or self.value.denominator != 1:
            raise NoResultError("undefined")
        if self.value > MAX_DIGITS:
            raise NoResultError("too_large")
        return Number(Fraction(math.factorial(int(self.value))), self.is_exact)

    def _with(self, other: Number, value: Fraction) -> Number:
        if _bits(value) > _MAX_BITS:
            return Number(Fraction(as_decimal(value)), is_exact=False)
        return Number(value, self.is_exact and other.is_exact)


def whole(value: int) -> Number:
    return Number(Fraction(value))


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _exact_root(value: Fraction, degree: int) -> Fraction | None:
    if degree == 1:
        return value
    if degree > MAX_DIGITS or _bits(value) > 4 * MAX_DIGITS:
        return None
    context = Context(prec=MAX_DIGITS)
    top, bottom = (
        round(context.power(part, context.divide(1, degree))) for part in value.as_integer_ratio()
    )
    return Fraction(top, bottom) if Fraction(top, bottom) ** degree == value else None
