"""Turns numbers that are spelt out into digits."""

import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

import cn2an
from text_to_num import alpha2digit, text2num

from voiced.skills.wording import Language

# What `with_exact_digits` writes: "12", "1.5", "3⁄4" or "2&3⁄4". "⁄" is never a division.
AMOUNT = r"(?:(?:\d+&)?\d+⁄\d+|\d+(?:\.\d+)?)"

_DIGITS = "one|two|three|four|five|six|seven|eight|nine"
_TEENS = "zero|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
_TENS = "(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SCALE = "(?:" + "|".join(_SCALES) + ")"
_PARTS = {"half": 2, "halve": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6}
_PARTS |= {"seventh": 7, "eighth": 8, "ninth": 9, "tenth": 10, "twelfth": 12, "sixteenth": 16}
_PARTS |= {"hundredth": 100, "thousandth": 1000}
_PART = "|".join(_PARTS)
_START = r"(?<![\d.⁄/:])"
_END = r"(?!\d|[.⁄/:]\d)"
_DECIMAL = r"\d{1,15}(?:\.\d{1,10})?"  # within Decimal's precision
_HAN_DIGITS = "零一二三四五六七八九"

NUMBER_WORD = rf"\b(?:{_TENS}|{_TEENS}|{_DIGITS}|hundred|{_SCALE})\b|[{_HAN_DIGITS}两十百千万亿]"

Replacement = str | Callable[[re.Match[str]], str]


def with_digits(text: str, language: Language) -> str:
    """Every number word is taken for a number, so look for fixed phrases before calling this."""
    if language == "en":
        return str(alpha2digit(text, "en", 0))
    with warnings.catch_warnings(action="ignore"):  # it warns of what it leaves as it is
        return str(cn2an.transform(text))


def with_exact_digits(text: str, language: Language) -> str:
    """For sums, in lower-case text: also "2.5 million", "two thirds", "3万5" and "百分之十".

    What is not a well-formed number stays in words, or as two numbers side by side.
    """
    for pattern, replacement in (*(_ENGLISH if language == "en" else _MANDARIN), *_FRACTIONS):
        text = pattern.sub(replacement, text)
    return text


def value_of(amount: str) -> Fraction:
    """Of an `AMOUNT`, which may have a minus sign. Raises ZeroDivisionError for "1⁄0"."""
    value = sum(map(Fraction, amount.lstrip("-").replace("⁄", "/").split("&")), Fraction())
    return -value if amount.startswith("-") else value


def _plain(value: Decimal) -> str:
    return f"{value.normalize():f}"


def _scaled(found: re.Match[str]) -> str:
    groups = re.findall(rf"([\d.]+)(?: ?({_SCALE}))?", found[0])
    parts = [(Decimal(digits), _SCALES.get(scale, 1)) for digits, scale in groups]
    if any(count * small >= large for (_, large), (count, small) in pairwise(parts)):
        return " and ".join(_plain(count * scale) for count, scale in parts)
    return _plain(sum((count * scale for count, scale in parts), Decimal()))


def _mandarin(found: re.Match[str]) -> str:
    if found[0].isdigit():
        return found[0]
    if scaled := re.fullmatch(rf"({_DECIMAL})([百千]?[万亿]|万亿|[百千])", found[0]):
        return _plain(Decimal(scaled[1]) * int(cn2an.cn2an("一" + scaled[2])))
    with suppress(ValueError, KeyError):
        words = re.sub(r"\d+", lambda digits: cn2an.an2cn(digits[0]), found[0]).replace("两", "二")
        value = int(cn2an.cn2an(words, "normal"))
        # cn2an also reads 三四 as 34, so the number must be written back as it was said.
        written, said = (re.sub("一(?=十)", "", text) for text in (cn2an.an2cn(value), words))
        if written == said or (written[:-1] == said and written[-1] in "十百千"):  # 一万五
            return str(value)
    return found[0]


def _one_by_one(digits: str) -> str:
    """As after a decimal point, and in 一米七五."""
    return digits.translate(str.maketrans(_HAN_DIGITS, "0123456789"))


def compiled(*rewrites: tuple[str, Replacement]) -> list[tuple[re.Pattern[str], Replacement]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in rewrites]


_ENGLISH = compiled(
    (
        rf"\b(?:{_TENS}(?: (?:{_DIGITS}))?|{_TEENS}|{_DIGITS})\b",
        lambda found: str(text2num(found[0], "en")),
    ),
    (r"(?<![\w.])\.(?=\d)", "0."),
    (rf"\bhalf a (?=hundred|dozen|{_SCALE})", "0.5 "),
    (rf"\ban? (?=(?:hundred|dozen|{_SCALE}|{_PART})\b)", "1 "),
    (rf"{_START}(\d\d?) and 1 half(?= (?:dozen|{_SCALE}))", r"\1.5"),
    (
        rf"{_START}(?:(1) ({_PART})|(\d\d?) ({_PART})s)\b",
        lambda found: f"{found[1] or found[3]}⁄{_PARTS[found[2] or found[4]]}",
    ),
    (r"\b(?<!\d )half\b", "1⁄2"),
    (
        rf"{_START}(\d\d?) hundred\b(?:(?: and)? (\d\d?){_END}(?! hundred))?",
        lambda found: str(100 * int(found[1]) + int(found[2] or 0)),
    ),
    (
        rf"(?:{_START}(\d+) |(?<!\d ))\bpoint((?: (?:\d|oh?)\b)+| \d\d){_END}",
        lambda found: f"{found[1] or 0}.{re.sub('oh?', '0', found[2]).replace(' ', '')}",
    ),
    (rf"{_START}({_DECIMAL}) dozen\b", lambda found: _plain(Decimal(found[1]) * 12)),
    (
        rf"{_START}{_DECIMAL} ?{_SCALE}\b(?: {_DECIMAL} {_SCALE}\b)*"
        rf"(?:(?: and(?= \d\d?\b))? \d{{1,3}}(?:\.\d{{1,9}})?{_END}(?! {_SCALE}))?",
        _scaled,
    ),
)
_MANDARIN = compiled(
    ("〇", "零"),
    ("一半", "1⁄2"),
    (f"(?<=米)[{_HAN_DIGITS}]{{2}}(?![十百千{_HAN_DIGITS}])", lambda found: _one_by_one(found[0])),
    (f"([{_HAN_DIGITS[1:]}])([{_HAN_DIGITS[1:]}])折", r"\1点\2折"),
    (f"点([{_HAN_DIGITS}]+)(?![十刻{_HAN_DIGITS}])", lambda found: "点" + _one_by_one(found[1])),
    (
        # 两 is also a weight, 千 begins 千克 and 千米, and 百分之 is "percent".
        rf"(?<![\d.点])(?:(?!零下)[{_HAN_DIGITS}十万亿]|\d(?:\.\d)?|百(?!分[之比])"
        rf"|两(?=[百千万亿])|(?<![{_HAN_DIGITS}\d两十百千万亿少几半成市])两"
        r"|千(?![克米瓦卡焦帕字])|(?<=万[^十百千万])千)+",
        _mandarin,
    ),
    (
        r"(\d+)点(\d+[百千]?[万亿])",
        lambda found: re.sub(".+", _mandarin, f"{found[1]}.{found[2]}"),
    ),
    (r"(?<=\d)点(?=\d)", "."),
    (r"百分之(\d+(?:\.\d+)?)", r"\1%"),
    (rf"{_START}(\d+)分之(\d+){_END}", r"\2⁄\1"),
)
_FRACTIONS = compiled(
    (r"(?<![\d.⁄/^])(\d{1,3})/(\d{1,3})(?![\d⁄/^!]|\.\d)", r"\1⁄\2"),
    (
        rf"{_START}(\d{{1,3}})(?: and | |又)(\d{{1,3}})⁄(\d{{1,3}}){_END}",
        lambda found: (
            "{}&{}⁄{}".format(*found.groups()) if int(found[2]) < int(found[3]) else found[0]
        ),
    ),
)
