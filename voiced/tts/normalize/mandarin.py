"""Numbers, dates, times, units and money, as they are read in Mandarin."""

import unicodedata

from cn2an import an2cn

from voiced.text import any_of
from voiced.tts.normalize.rules import LINE_START, Rule, table
from voiced.tts.normalize.scanner import Match
from voiced.tts.normalize.units import CURRENCIES, UNITS

AND_SO_ON = "等等."

_D = "[0-9０-９]"
_NUMBER = rf"(?:(?:{_D}{{1,3}}(?:,{_D}{{3}}){{1,4}}(?!\d)|{_D}{{1,20}}+)(?:\.{_D}{{1,12}}+)?+)"
_COUNTED = "[个位只条本张次天周年岁点件杯种辆台名份块元斤米人倍千万亿]|小时|分钟|公[里斤]"
_SIGNS = {"&": "和", "+": "加", "=": "等于", "×": "乘以", "÷": "除以", "≈": "约等于", "±": "正负"}


def _digits(text: str) -> str:
    return str(an2cn(unicodedata.normalize("NFKC", text), "direct"))


def _number(text: str) -> str:
    whole, _, decimals = text.partition(".")
    is_code = "," not in whole and (len(whole) > 9 or int(whole[0]) == 0)
    said = _digits(whole) if is_code else str(an2cn(int(whole.replace(",", ""))))
    return f"{said}点{_digits(decimals)}" if decimals else said


def _count(text: str, name: str) -> str:
    if "{}" in name:
        return name.format(_number(text))
    return ("两" if text == "2" else _number(text)) + name


def _date(found: Match) -> str:
    return f"{_digits(found[1])}年{an2cn(int(found[2]))}月{an2cn(int(found[3]))}日"


def _time(found: Match) -> str:
    said = _count(str(int(found[1])), "点")
    for part, name in ((found[2], "分"), (found[3], "秒")):
        if part and int(part):
            said += _number(part) + name
    return said


NUMBERS = [
    Rule(rf"{LINE_START}({_D}{{1,3}})(?:[.)](?!\d)|、)", lambda found: f"{_number(found[1])},"),
    Rule(r"([12][0-9]{3})[-/](1[0-2]|0?[1-9])[-/]([0-3]?[0-9])(?!\d)", _date),
    Rule(
        rf"(?:[1１]{_D}|20|２０){_D}{{2}}(?=(?:[-–~至到]{_D}{{4}})? ?年)",
        lambda found: _digits(found[0]),
    ),
    Rule(r"0([1-9])(?=[月日号])", lambda found: _number(found[1])),
    Rule(r"(2[0-4]|[01]?[0-9])[:：]([0-5][0-9])(?::([0-5][0-9]))?(?!\d)", _time),
    Rule(
        rf"({_D}{{1,3}})/({_D}{{1,4}})(?![\d/])",
        lambda found: f"{_number(found[2])}分之{_number(found[1])}",
    ),
    Rule(
        rf"({any_of(CURRENCIES)}) ?({_NUMBER})([万亿]{{0,2}})元?",
        lambda found: _count(found[2], found[3] + CURRENCIES[found[1]].mandarin),
    ),
    Rule(
        rf"({_NUMBER}) ?({any_of(UNITS)})(?![a-zA-Z])",
        lambda found: _count(found[1], UNITS[found[2]].mandarin),
    ),
    Rule(rf"(?<!第 ?)2(?= ?(?!年级)(?:{_COUNTED}))", "两"),
    Rule(_NUMBER, lambda found: _number(found[0])),
]

OTHERS = [
    Rule(r"(?<=[\d%℃C])[-–~～](?=-?\d)", "到"),
    Rule(r"[-−](?=[0-9.]{1,6} ?(?:℃|°|摄氏度|度))", "零下"),
    Rule(r"(?<![a-zA-Z-])[-−](?=\d)", "负"),
    Rule(r"(?<=\d)[:：](?=\d)", "比"),
    Rule(r"(?<=\d)\.(?=\d)", "点"),
    table(_SIGNS),
]
