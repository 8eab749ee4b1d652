"""Writes a result so that it is read aloud rightly, and tells whether it was rounded."""

from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from typing import NamedTuple

from voiced.skills.wording import Language, Wording

_PRECISE = Context(prec=60, rounding=ROUND_HALF_UP)
_MAGNITUDES = range(-8, 15)  # powers of ten that TTS reads in both languages


class Figure(NamedTuple):
    text: str
    about: str  # the word for "about" if it is not exact, otherwise empty


def as_decimal(value: Fraction) -> Decimal:
    return _PRECISE.divide(Decimal(value.numerator), Decimal(value.denominator))


def grouped(number: Decimal, language: Language) -> str:
    """Without commas, English TTS takes 1984 for a year, and both take ten digits for a code."""
    return f"{number:f}" if language == "zh" and abs(number) < 10**9 else f"{number:,f}"


def figure(
    value: Fraction, language: Language, *, places: int = 4, is_exact: bool = True
) -> Figure:
    """Exact if that takes at most twice `places` decimals. A small value keeps its first digits."""
    wording = Wording(language, "answers")
    number = as_decimal(value)
    magnitude = number.adjusted()
    if magnitude not in _MAGNITUDES:
        shown = _rounded(number, places - magnitude)
        digits = f"{shown.scaleb(-shown.adjusted()).normalize():f}"
        text = wording.say("scientific", digits=digits, exponent=shown.adjusted())
    else:
        shown = _rounded(number, 2 * places)
        if Fraction(shown) != value:
            shown = _rounded(number, max(places, 2 - magnitude))
        text = grouped(shown.normalize(_PRECISE), language)
    return Figure(text, "" if is_exact and Fraction(shown) == value else wording.say("about"))


def money(value: Fraction, language: Language, *, is_exact: bool = True) -> Figure:
    number = as_decimal(value)
    if value.denominator == 1 or not -2 <= number.adjusted() < _MAGNITUDES.stop:
        return figure(value, language, is_exact=is_exact)
    shown = _rounded(number, 2)
    is_exact &= Fraction(shown) == value
    about = "" if is_exact else Wording(language, "answers").say("about")
    return Figure(grouped(shown, language), about)


def _rounded(number: Decimal, places: int) -> Decimal:
    return _PRECISE.quantize(number, Decimal(1).scaleb(-places))
