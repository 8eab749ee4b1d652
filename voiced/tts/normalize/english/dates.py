"""Dates, decades and times of day in English."""

from voiced.text import any_of
from voiced.tts.normalize.english.numbers import count, words
from voiced.tts.normalize.rules import WORD_END, Rule, follows, table
from voiced.tts.normalize.scanner import Match

_NAMES = "January February March April May June July August September October November December"
_MONTHS = _NAMES.split()
_SHORT_MONTHS = {month[:3]: month for month in _MONTHS if month != "May"} | {"Sept": "September"}
_DAY_NAMES = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_WEEKDAYS = {day[:3]: day for day in _DAY_NAMES.split()} | {"Tues": "Tuesday", "Thurs": "Thursday"}
_IN_FULL = _SHORT_MONTHS | _WEEKDAYS | {name: name for name in [*_MONTHS, *_DAY_NAMES.split()]}

# In lower case, these are other words.
_MONTH = rf"(?:(?!ma[yr])(?i:{any_of([*_MONTHS, *_SHORT_MONTHS])}))"
_DAY = "(?:3[01]|[12][0-9]|0?[1-9])"
_DAY_NUMBER = f"(?P<day>{_DAY})"
_MONTH_NUMBER = "(?P<month>1[0-2]|0?[1-9])"
_HALF_DAY = rf"(?: ?(?P<half>[apAP])\.?[mM]{WORD_END}(?:\.(?=[,–-]| [\p{{Ll}}\d(–-]| [A-Z]{{2}}))?)"
_AGE = r"(?i:\b(?:the|their|his|her|my|your|our|early|mid|late|low|high|upper|lower))[ -]"

_follows_the = follows(r"\b[Tt]he ")


def _date(found: Match) -> str:
    said = f"{_MONTHS[int(found['month']) - 1]} {words(found['day'], 'ordinal')}"
    if not (year := found.groupdict().get("year")):
        return said
    return f"{said}, {'oh ' if year[0] == '0' else ''}{words(year, 'year')}"


def _time(found: Match) -> str:
    hour = int(found["hour"])
    minute = int(found["minute"] or 0)
    half = found["half"]
    said = [words(hour)]
    if minute:
        said.append(f"oh {words(minute)}" if minute < 10 else words(minute))
    elif not half:
        said.append("o'clock" if 1 <= hour <= 12 else "hundred")
    if second := int(found["second"] or 0):
        said.append(f"and {count(str(second), 'second(s)')}")
    if half:
        said.append(f"{half.upper()}.M")
    return " ".join(said)


def _duration(found: Match) -> str:
    names = ("hour(s)", "minute(s)", "second(s)")
    parts = zip(found.groups(), names, strict=True)
    return " ".join(count(part.removeprefix("0") or "0", name) for part, name in parts if part)


def _decade(found: Match) -> str:
    said = words(found[1], "year")
    return f"{said[:-1]}ies" if said.endswith("y") else f"{said}s"


def _ordinal(found: Match) -> str:
    return words(found[1].replace(",", ""), "ordinal")


def _day_first(found: Match) -> str:
    return f"{'' if _follows_the(found) else 'the '}{_ordinal(found)} of"


NUMBERS = [
    Rule(rf"(?P<year>[12]\d{{3}})([-/.]){_MONTH_NUMBER}\2{_DAY_NUMBER}(?:T(?=\d)|(?!\d))", _date),
    Rule(
        r"(?=\d\d?(?:/\d\d?/|-\d\d?-\d{4}|\.\d\d?\.\d{4}))"
        rf"(?:{_MONTH_NUMBER}[-/]{_DAY_NUMBER}|{_DAY_NUMBER}[-/.]{_MONTH_NUMBER})"
        r"[-/.](?P<year>[12]\d{3}|\d\d(?! (?:mg|rule|split|ratio)))(?![\d/])",
        _date,
    ),
    Rule(
        rf"{_MONTH_NUMBER}/(?P<year>(?<=(?i:\bexp)[a-z.: ]{{1,14}}\d\d/)\d\d"
        r"|(?<=\d\d/)20\d\d)(?![\d/])",
        lambda found: f"{_MONTHS[int(found['month']) - 1]} {words(found['year'], 'year')}",
    ),
    Rule(
        r"(?<=(?i:\b(?:on|due|dated?|until|since|deadline|birthday|[a-z]{3,6}day)"
        r"(?: is)?[:,]? |\b(?:by|from|before|after|for) (?!\d/[2348]\b|\d/10)))"
        rf"{_MONTH_NUMBER}/{_DAY_NUMBER}(?![\d/]| (?:of|cup|t[eb]?[as]|inch))",
        _date,
    ),
    Rule(
        r"(?<=(?i:\b(?:time|record|best|marathon|finished|ran|pace)\b)[^.\n\d]{0,16}(?:of|in|is) )"
        r"(?:(\d\d?):(?=\d\d:))?(\d\d?):([0-5]\d(?:\.\d{1,3})?)(?<=:\d\d:\d\d|\.\d{1,3})"
        r"(?![\d:]| ?[apAP]\.?[mM]\b)",
        _duration,
    ),
    Rule(
        r"(?<=\dh ?)(\d\d?)m\b|(\d\d?)m(?= ?\d\d?s\b)",
        lambda found: count(found[1] or found[2], "minute(s)"),
    ),
    Rule(
        r"1[0-4]\d\d(?=[-–]1\d\d[1-9]\b|[-–]1\d{3}\)| (?:AD|CE|BCE?)\b)",
        lambda found: words(found[0], "year"),
    ),
    Rule(
        r"(?<!\b(?:ratio|odds|scale)(?: of| is| are)? )(?P<hour>2[0-4]|[01]?[0-9])"
        r"(?::(?P<minute>[0-5][0-9])(?::(?P<second>[0-5][0-9]))?(?!\d| (?:ratio|scale|dilution))"
        rf"{_HALF_DAY}?|(?:\.(?P<minute>[0-5][0-9]))?{_HALF_DAY})",
        _time,
    ),
    Rule(
        rf"(?<=\b{_MONTH}\.?[ -](?:\d\d?(?:st|nd|rd|th)? ?[-–] ?)?)({_DAY})(?!\w|[.,:]\d|%)",
        _ordinal,
    ),
    Rule(rf"({_DAY})(?:st|nd|rd|th)?(?= {_MONTH}\b)", _day_first),
    Rule(
        r"(?<=\d )(\d{1,3})(?:st|nd|rd|th)\b", lambda found: f", {_ordinal(found)}"
    ),  # 350 5th Ave
    Rule(rf"(\d{{1,9}}(?:,\d{{3}}){{0,2}})(?:st|nd|rd|th){WORD_END}", _ordinal),
    Rule(r"(10{1,3})s(?= of)", lambda found: f"{words(found[1]).removeprefix('one ')}s"),
    Rule(
        rf"((?:1[0-9]|20)[0-9]0|(?<={_AGE}|['’]|\d0s(?:,? and |,? or |, | to |[-–/]))[2-9]0"
        rf"|[2-9]0(?=['’]s|s (?:music|and \d0s|fashion|style|rock|kid)))['’]?s{WORD_END}",
        _decade,
    ),
]

SIGNS = [Rule(rf"-(?<=\b{_MONTH}-\d\d?-)(?=\d{{4}})", ",")]

WORDS = [
    table(_WEEKDAYS, after=rf"\.?(?=,? (?:\d\d? )?{_MONTH}\b)"),
    Rule(
        rf"(?=[A-Z])(?P<first>{any_of(_IN_FULL)})[-–](?P<last>{any_of(_IN_FULL)})\b",
        lambda found: f"{_IN_FULL[found['first']]} to {_IN_FULL[found['last']]}",
    ),
    Rule(
        rf"(?!mar)((?i:{any_of(_SHORT_MONTHS)}))(?:\.?(?= \d)|(?<=\d(?:\w\w)?[ -]\w{{3,4}})\b"
        r"|-(?=\d))",
        lambda found: _SHORT_MONTHS[found[1].capitalize()],
    ),
]
