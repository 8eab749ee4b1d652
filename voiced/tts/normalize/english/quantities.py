"""Amounts in English: money, measures, fractions, years, and two numbers with a slash."""

import regex

from voiced.text import any_of
from voiced.tts.normalize.english.numbers import NUMBER, count, fraction, noun, number, words
from voiced.tts.normalize.rules import VULGAR_FRACTION, WORD_END, Rule, follows, fraction_parts
from voiced.tts.normalize.scanner import Match, before
from voiced.tts.normalize.units import AFTER_NUMBER, CURRENCIES, PER

_SCALES = {"k": "thousand", "K": "thousand", "m": "million", "M": "million", "B": "billion"}
_SCALES |= {"bn": "billion", "b": "billion", "T": "trillion", "MM": "million"}
_SCALES |= {f" {word}": word for word in ("thousand", "million", "billion", "trillion")}
_SCALE = rf"(?:{any_of(_SCALES)}{WORD_END})"
_MEASURES = "cup|teaspoon|tablespoon|inch|pound|ounce|mile|hour|gallon|stick|acre"
_PERIODS = (
    "second|minute|hour|day|night|week|month|year|person|user|share|serving|dose|gallon|mile|liter"
    "|litre|pound|unit|barrel|ounce|game"
)
_SET_PHRASES = {"24/7": "twenty-four seven", "9/11": "nine eleven", "50/50": "fifty-fifty"}
_SET_PHRASES |= {"20/20": "twenty twenty"}
_POWERS = {"²": "square ", "^2": "square ", "³": "cubic ", "^3": "cubic "}
_POWERS |= {"2": "square ", "3": "cubic "}
_POWER = r"(?:[²³]|(?:\^|(?<=[\d /][ck]?m|ft))[23](?!\d))"
# What shows that it was none: "5 miners", "5$6", "7 % 3", "2 V-necks", "30 W Main Street".
_NOT_A_UNIT = (
    r"(?<=\p{L})(?:[\p{L}'’]|(?<![hm])\d)|(?<=\p{Sc})\.?\d|(?<= %) \d"
    r"|(?<=\d [A-Z])-\p{L}|(?<=\d W)\.? (?:\p{Lu}\p{Ll}|\d{1,3}(?:st|nd|rd|th))"
)

_is_adjective = follows(r"(?:\b(?:an?|An)|(?:^|[.!?] )A) \*{0,2}(?:[\d.]{1,6}[-–])?")
_is_early_year = follows(r"(?i:\b(?:in|since|year|until|AD|from|by|around)) |\b1\d{3}[-–]")
_is_rating = follows(
    r"(?i:\b(?:rat(?:e|ed|ing)|scor(?:e|ed|ing)|gave|give|grade|got)\b)[^.\n]{0,24}"
)
_is_price = follows(r"\p{Sc}[\d.,]{1,16}[kKM]? ?")
_is_angle = follows(r"° ?(?:\d{1,2}['′] ?)?")


def _money(found: Match) -> str:
    currency = CURRENCIES[found["currency"]]
    plural = not (_is_adjective(found) or found["thing"])
    amount = found["amount"]
    start = f"{number(found['low'])} to " if found["low"] else ""
    if scale := found["scale"]:
        return f"{start}{number(amount)} {_SCALES[scale]} {noun(currency.english, plural=plural)}"
    whole, _, cents = amount.partition(".")
    parts = [(amount, currency.english)]
    if len(cents) == 2 and currency.hundredth and not start:
        parts = [(whole or "0", currency.english)] if whole.strip("0") or cents == "00" else []
        parts += [(cents.lstrip("0"), currency.hundredth)] if cents != "00" else []
    return start + " and ".join(
        f"{number(text)} {noun(name, plural=plural and text != '1')}" for text, name in parts
    )


def _year(found: Match) -> str | None:
    text = found["number"]
    if not regex.fullmatch(r"1\d{3}|20\d\d", text) or (text < "15" and not _is_early_year(found)):
        return None
    return words(text, "year")


def _slash(found: Match, top: str, bottom: str) -> str:
    """Two numbers with a slash, and no unit after them."""
    if found["fraction"] in _SET_PHRASES and not found["of"]:
        return _SET_PHRASES[found["fraction"]]
    if len(top) == 4 and top.isdigit() and int(bottom) in (int(top) + 1, (int(top) + 1) % 100):
        return f"{words(top, 'year')} to {words(bottom, 'year')}"
    is_score = _is_rating(found) or found["score"] or bottom in ("10", "100")
    is_score = is_score or ((top == bottom or "." in top) and bottom in ("5", "20"))
    if is_score and float(top) <= float(bottom) and not found["of"]:
        return f"{number(top)} out of {number(bottom)}"
    return f"{number(top)} over {number(bottom)}" if "." in top else fraction(top, bottom)


def _quantity(found: Match) -> str:
    name = AFTER_NUMBER[found["unit"]].english if found["unit"] else found["measure"] or ""
    if power := _POWERS.get(found["power"]):
        name = f"{name} squared" if name.endswith("per second") else power + name
    plural = not (_is_adjective(found) or found["gap"] == "-")
    if found["fraction"]:
        return _fractional(found, name, plural)
    text, scale = found["number"] or "", found["scale"] or ""
    if not name:
        return _year(found) or number(text)
    plural = plural and (text != "1" or bool(scale))
    return f"{number(text)}{scale} {noun(name, plural=plural)}".strip()


def _fractional(found: Match, name: str, plural: bool) -> str:
    top, bottom = fraction_parts(found["fraction"])
    is_proper = "." not in top and 0 < int(top) < int(bottom)
    if whole := found["whole"]:
        part = regex.sub(
            r"^one (?=(e?))", lambda one: "an " if one[1] else "a ", fraction(top, bottom)
        )
        said = f"{number(whole)} and {part}" if is_proper else f"{number(whole)} {part}"
    elif name and is_proper and plural:
        one = noun(name, plural=False)
        article = "an" if regex.match("[aeio]|hour", one) else "a"
        part = "half" if (top, bottom) == ("1", "2") else f"{fraction(top, bottom)} of"
        return f"{part} {article} {one}"
    else:
        said = _slash(found, top, bottom)
    return f"{said} {noun(name, plural=plural)}".strip()


def _scientific(found: Match) -> str:
    sign = "minus " if found[2] in ("-", "−") else ""
    return f"{number(found[1])} times ten to the power of {sign}{words(found[3])}"


def _closes_quotation(found: Match) -> bool:
    mark = found[0][-1]
    is_double = mark in '"”'
    openings = r'(?<![\w.,!?])"(?=\S)|“' if is_double else r"(?<!\w)['‘](?=\S)"
    line = f"{before(found)}{found[0][:-1]}".rpartition("\n")[2]
    *earlier, last = regex.split(openings, line)
    is_open = bool(earlier) and not regex.search('["”]' if is_double else r"['’]\B", last)
    return is_open and mark not in "′″"


def _prime(found: Match) -> str:
    """Feet and inches, or minutes and seconds of arc."""
    amount, mark = found[1], found[2]
    is_double = mark in '"″”'
    if _closes_quotation(found):
        return number(amount)
    if _is_angle(found):
        return count(amount, "second(s)" if is_double else "minute(s)")
    plural = amount != "1" and not (_is_adjective(found) or found["things"])
    return f"{number(amount)} {noun('inch|inches' if is_double else 'foot|feet', plural=plural)}"


def _rate(found: Match) -> str:
    unit = found["unit"]
    if unit in PER:
        return f"per {_POWERS.get(found['power'], '')}{noun(PER[unit].english, plural=False)}"
    is_rate = _is_price(found) or regex.fullmatch(_PERIODS, unit)
    return f"{'per' if is_rate else 'slash'} {_POWERS.get(found['power'], '')}{unit}"


# It also reads a unit alone, after a power.
QUANTITY = Rule(
    rf"(?:(?:(?P<whole>\d{{1,3}})(?:[ -](?=\d\d?[/⁄](?:\d|16|32)(?!\d))| ?(?={VULGAR_FRACTION})))?"
    rf"(?P<fraction>{VULGAR_FRACTION}"
    r"|(?<![\d.]/)\d{1,4}(?:\.\d{1,2})?[/⁄][1-9]\d{0,3}(?![\d/]|[.,]\d))(?:(?:rd|th)s?\b)?"
    rf"(?:(?P<gap>[ -])(?P<measure>{_MEASURES})\b"
    r"|(?=(?P<of> of\b|(?: ?[=+×*≈-] ?| is (?:about )?| equals )\d)"
    r"|(?P<score> stars| correct| from (?:three|deep|the (?:field|floor|line)))|))"
    rf"|(?P<number>{NUMBER})|(?P<alone>)(?<=(?:[⁰-⁹¹²³]|\^\{{?-?\d{{1,3}}\}}?) ))"
    rf"(?:(?P<scale> [mb]illion)?(?P<gap>[ -]?)(?P<unit>{any_of(AFTER_NUMBER)})"
    rf"(?P<power>{_POWER})?(?!{_NOT_A_UNIT})"
    r"(?:(?<=tsp|bsp|oz|lbs?|ft|min|hrs?)\.(?= \p{Ll}))?|(?(alone)(?!)))",
    _quantity,
)

NUMBERS = [
    Rule(
        rf"(?P<currency>{any_of(CURRENCIES)}) ?"
        rf"(?:(?P<low>{NUMBER})(?:[-–](?![\d.]{{1,9}} ?[%=])|(?:[-–]| to )(?P=currency)?"
        rf"(?=[\d.]{{1,6}} [mbt]r?illion)))?(?P<amount>{NUMBER})(?P<scale>{_SCALE})?"
        r"(?: dollars\b)?(?=(?P<thing> (?:bill|note|coin)s?\b)?)",
        _money,
    ),
    Rule(r"(\d{1,3}(?:\.\d{1,20})?)[eE]([-−+]?)(\d{1,3})(?!\w)", _scientific),
    Rule(
        r"(\d)['′’] ?(1[01]|\d)(\.\d)?(?:[\x22″”]|''|(?![\d'%]))",
        lambda found: (
            f"{count(found[1], 'foot|feet')} " + count(found[2] + (found[3] or ""), "inch|inches")
        ),
    ),
    Rule(
        r"(\d{1,3}(?:\.\d{1,4})?)([′″\x22”]|['’](?!\p{Ll}))"
        r"(?=(?P<things> [a-z]{3,12}(?<![su])s\b)?)",
        _prime,
    ),
    Rule(
        rf"({NUMBER}) ?in(?:\.(?= \p{{Ll}})|(?= [x×] )|(?<=\din)\b|(?=\)))",
        lambda found: count(found[1], "inch|inches"),
    ),
    Rule(
        r"(\d{1,3}\.\d{1,2}|\d{1,3}(?=. (?:users|people|views|downloads|param|tokens)))([kKMB])\b",
        lambda found: f"{number(found[1])} {_SCALES[found[2]]}",
    ),
    QUANTITY,
]

SIGNS = [
    Rule(r"/(?<=\d ?(?:[mµ]?g|mcg|m?L|kcal|kWh)/)(?=\d{1,3} ?(?:h|hours|m[lL]|km|g)\b)", "per"),
    Rule(
        rf"(?<=\d/\d\d?|{VULGAR_FRACTION})[\x22″”]",
        lambda found: "" if _closes_quotation(found) else "inch",
    ),
    Rule(
        r"/(?<=\p{N}[%¢]?(?:[ /]?[\p{L}²³]{1,12}){0,3} ?/)(?<!/[\w.-]{0,20}\d/| and/) ?"
        rf"(?P<unit>sq ft|\p{{L}}{{1,12}}+)(?P<power>{_POWER})?(?!\d)",
        _rate,
    ),
]
