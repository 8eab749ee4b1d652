"""Numbers, dates, times, units, money and abbreviations, as they are read in English."""

from num2words import num2words

from voiced.text import any_of
from voiced.tts.normalize.rules import LINE_START, WORD_END, Rule, table
from voiced.tts.normalize.scanner import Match
from voiced.tts.normalize.units import CURRENCIES, UNITS

AND_SO_ON = "and so on."

_NAMES = "January February March April May June July August September October November December"
_MONTHS = _NAMES.split()
_SHORT_MONTHS = {month[:3]: month for month in _MONTHS if month != "May"} | {"Sept": "September"}
_MONTH = any_of([*_MONTHS, *_SHORT_MONTHS])
_DAY = "(?:3[01]|[12][0-9]|0?[1-9])"
_NUMBER = r"(?:(?:[0-9]{1,3}(?:,[0-9]{3}){1,5}(?![0-9])|[0-9]{1,20}+)(?:\.[0-9]{1,20}+)?+)"
_YEAR = r"(?:1[5-9]|20)[0-9]{2}|(?<=(?i:\b(?:in|since|year|until)) )1[0-4][0-9]{2}"
_HALF_DAY = rf"(?: ?(?P<half>[apAP])\.?[mM]{WORD_END}(?:\.(?=,| [\p{{Ll}}\d(]))?)"
_TEXT_START = r"(?<=\A\s{0,8})"
_SCALES = {"k": "thousand", "K": "thousand", "m": "million", "M": "million", "B": "billion"}
_SCALES |= {"bn": "billion"} | {f" {word}": word for word in ("thousand", "million", "billion")}
_SCALES |= {" trillion": "trillion"}

# These stand before something, so their dot ends no sentence.
_TITLES = {
    "Mr": "Mister",
    "Mrs": "Missus",
    "Ms": "Miz",
    "Dr": "Doctor",
    "Prof": "Professor",
    "Mt": "Mount",
    "Gen": "General",
    "Gov": "Governor",
    "Sen": "Senator",
    "Rev": "Reverend",
    "Capt": "Captain",
    "Lt": "Lieutenant",
    "Sgt": "Sergeant",
    "vs": "versus",
    "cf": "compare",
    "approx": "approximately",
    "e.g": "for example",
    "E.g": "For example",
    "i.e": "that is",
}
_BEFORE_NUMBERS = {"No": "number", "Fig": "figure", "Vol": "volume", "p": "page", "pp": "pages"}
_ENDINGS = {
    "etc": "et cetera",
    "St": "Street",
    "Ave": "Avenue",
    "Rd": "Road",
    "Inc": "Incorporated",
    "Ltd": "Limited",
    "Corp": "Corporation",
    "Jr": "Junior",
    "Sr": "Senior",
    "Ph.D": "PhD",
}
# Common openings that are taken as they come, with no wait for a token to show that they ended.
_PRONOUNS = "I|You|He|She|It|We|They|That|There|Here|What|Let"
_ANSWERS = "Yes|Sure|Okay|OK|Done|Certainly|Absolutely|Alright|Correct|Hello|Sorry|Thanks"
_SIGNS = {"&": "and", "+": "plus", "=": "equals", "×": "times", "÷": "divided by", "%": "percent"}
_SIGNS |= {"±": "plus or minus", "≈": "about", "→": "to", "≤": "at most", "≥": "at least"}
_OPERATORS = {"*": "times", "x": "times", "/": "divided by", "<": "is less than"}
_OPERATORS |= {">": "is greater than", "^": "to the power of"}


def _words(number: int, form: str = "cardinal") -> str:
    return str(num2words(number, to=form)).replace(",", "")


def _digits(text: str) -> str:
    return " ".join(_words(int(digit)) for digit in text if digit.isdigit())


def _number(text: str) -> str:
    whole, _, decimals = text.partition(".")
    is_code = "," not in whole and (len(whole) > 9 or whole.startswith("0"))
    said = _digits(whole) if is_code else _words(int(whole.replace(",", "")))
    return f"{said} point {_digits(decimals)}" if decimals else said


def _count(text: str, name: str) -> str:
    """`name` is "foot|feet", or has its plural's ending in brackets."""
    one, _, many = name.partition("|")
    if text == "1":
        return f"one {one.replace('(s)', '')}"
    return f"{_number(text)} {many or one.replace('(s)', 's')}"


def _money(found: Match) -> str:
    currency = CURRENCIES[found[1]]
    amount = found[2]
    if scale := found[3]:
        return _count(amount, f"{_SCALES[scale]} {currency.english.replace('(s)', 's')}")
    whole, _, cents = amount.partition(".")
    if len(cents) != 2 or not currency.hundredth:
        return _count(amount, currency.english)
    parts = [_count(whole, currency.english)] if whole != "0" or cents == "00" else []
    parts += [_count(cents.lstrip("0"), currency.hundredth)] if cents != "00" else []
    return " and ".join(parts)


def _date(found: Match) -> str:
    month = int(found["month"])
    day = int(found["day"])
    return f"{_MONTHS[month - 1]} {_words(day, 'ordinal')}, {_words(int(found['year']), 'year')}"


def _time(found: Match) -> str:
    hour = int(found["hour"])
    minute = int(found["minute"] or 0)
    half = found["half"]
    said = [_words(hour)]
    if minute:
        said.append(f"oh {_words(minute)}" if minute < 10 else _words(minute))
    elif not half:
        said.append("o'clock" if 1 <= hour <= 12 else "hundred")
    if second := int(found["second"] or 0):
        said.append(f"and {_count(str(second), 'second(s)')}")
    if half:
        said.append(f"{half.upper()}.M")
    return " ".join(said)


def _fraction(found: Match) -> str:
    top = int(found[1])
    bottom = int(found[2])
    if found[0] == "24/7":
        return "twenty-four seven"
    if top >= bottom:
        return f"{_words(top)} over {_words(bottom)}"
    name = {2: "half", 4: "quarter"}.get(bottom) or _words(bottom, "ordinal")
    return _count(found[1], f"{name}(s)")


def _decade(found: Match) -> str:
    said = _words(int(found[1]), "year")
    return f"{said[:-1]}ies" if said.endswith("y") else f"{said}s"


def _ordinal(found: Match) -> str:
    return _words(int(found[1]), "ordinal")


_MONTH_NUMBER = "(?P<month>1[0-2]|0?[1-9])"
NUMBERS = [
    Rule(rf"{LINE_START}([0-9]{{1,3}})[.)] ", lambda found: f"{_number(found[1])},"),
    Rule(rf"(?P<year>[12][0-9]{{3}})-{_MONTH_NUMBER}-(?P<day>{_DAY})(?!\d)", _date),
    Rule(
        rf"(?:{_MONTH_NUMBER}/(?P<day>{_DAY})|(?P<day>{_DAY})/{_MONTH_NUMBER})"
        r"/(?P<year>[12][0-9]{3})(?!\d)",
        _date,
    ),
    Rule(
        r"(?P<hour>2[0-4]|[01]?[0-9])(?::(?P<minute>[0-5][0-9])(?::(?P<second>[0-5][0-9]))?(?!\d)"
        rf"{_HALF_DAY}?|(?:\.(?P<minute>[0-5][0-9]))?{_HALF_DAY})",
        _time,
    ),
    Rule(rf"(?<=\b{_MONTH}\.? )({_DAY})(?!\w|[.,:]\d|%)", _ordinal),
    Rule(rf"(?<=\b[Tt]he )({_DAY})(?= {_MONTH}\b)", lambda found: f"{_ordinal(found)} of"),
    Rule(rf"({_DAY})(?= {_MONTH}\b)", lambda found: f"the {_ordinal(found)} of"),
    Rule(rf"([0-9]{{1,9}})(?:st|nd|rd|th){WORD_END}", _ordinal),
    Rule(rf"((?:1[0-9]|20)[0-9]0|(?<=(?:\bthe |['’]))[2-9]0)['’]?s{WORD_END}", _decade),
    Rule(
        r"(?:(?:[0-9]{3}-|\([0-9]{3}\) ?)[0-9]{3}-[0-9]{4}|[0-9]{3}-[0-9]{2}(?!00)[0-9]{2})(?!\d)",
        lambda found: ", ".join(map(_digits, found[0].replace(")", "-").split("-"))),
    ),
    Rule(
        r"[0-9]{1,4}(?:\.[0-9]{1,4}+){2,5}",
        lambda found: " point ".join(map(_number, found[0].split("."))),
    ),
    Rule(r"([1-9][0-9]?)/([1-9][0-9]{0,2})(?![\d/])", _fraction),
    Rule(rf"({any_of(CURRENCIES)}) ?({_NUMBER})(?:({any_of(_SCALES)}){WORD_END})?", _money),
    Rule(
        rf"({_NUMBER})[ \u00a0\u202f]?({any_of(UNITS)})(?!\w|-\p{{L}})",
        lambda found: _count(found[1], UNITS[found[2]].english),
    ),
    Rule(rf"(?:{_YEAR})(?![.,]?\d)", lambda found: _words(int(found[0]), "year")),
    Rule(_NUMBER, lambda found: _number(found[0])),
    Rule(r"(?<![\w.])\.([0-9]{1,20})", lambda found: f"point {_digits(found[1])}"),
]

OTHERS = [
    Rule(
        rf"{_TEXT_START}(?:(?:{_PRONOUNS})['’](?:m|s|re|ve|ll)|(?:{_ANSWERS})\.)",
        lambda found: found[0].replace("’", "'"),
    ),
    table(_TITLES, after=r"\.(?!\w)"),
    table(_BEFORE_NUMBERS, before=r"(?<![^ (])", after=r"\.(?= [0-9])"),
    table(_SHORT_MONTHS, after=r"\.?(?= [0-9])"),
    Rule(r"(?<!\b(?:\p{Lu}\p{Ll}{2,20}|\d{1,3}\w\w) )St\.(?= \p{Lu})", "Saint"),
    table(_ENDINGS, after=r"(?:\.(?=[,;:)]| [\p{Ll}\d(])|(?=\.(?!\w)))"),
    Rule(r"(?<=[\d%] ?)[-−](?= ?[0-9.]{1,20} ?=)|(?<![\w%)-]|\d )[-−](?=\p{Sc}?\d)", "minus"),
    Rule(r"(?<=[\d%] ?)[-–](?= ?\p{Sc}?\d)|(?<=\d):(?=\d)", "to"),
    Rule(r"(?<=\d)-(?=\p{L})"),
    Rule(r"#(?=\d)", "number"),
    Rule(r"(?<!~)~(?=\p{Sc}?\d)", "about"),
    table(_OPERATORS, before=r"(?<=\d)", after=r"(?=\d)"),
    table(_OPERATORS, before=r"(?<=[\w)] )", after=r"(?= [\d(])"),
    Rule(r"(?<=\d)/(?=\p{L})", "per"),
    Rule(r"[-=]>", "to"),
    table(_SIGNS),
]
