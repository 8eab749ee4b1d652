import subprocess
import sys
import threading
from fractions import Fraction

import pytest

from voiced.skills.answers import conversion
from voiced.skills.answers.units import Unit, convert
from voiced.skills.wording import language_file

CONVERSIONS = {
    "Convert 5 miles to kilometers.": "5 miles is about 8.05 kilometres.",
    "How many teaspoons are in half a cup?": "1/2 US cup is 24 teaspoons.",
    "a cup and a half in ml": "1.5 US cups is about 354.88 millilitres.",
    "what's 12 ounces in cups": "12 US fluid ounces is 1.5 US cups.",
    "what's 12 ounces in pounds": "12 ounces is 0.75 pounds.",
    "350 degrees in Celsius": "350 degrees Fahrenheit is about 176.67 degrees Celsius.",
    "What's -40°F in °C?": "-40 degrees Fahrenheit is -40 degrees Celsius.",
    "5 foot 10 in cm": "5 feet and 10 inches is 177.8 centimetres.",
    "Convert 6'2\" to cm": "6 feet and 2 inches is 187.96 centimetres.",
    "180 cm in feet and inches": "180 centimetres is about 5 feet and 10.9 inches.",
    "60 miles an hour in km/h": "60 miles per hour is about 96.56 kilometres per hour.",
    "how many square feet in an acre": "1 acre is 43,560 square feet.",
    "how many hours in a year": "1 year is 8,760 hours, counting 365 days to a year.",
    "how many months in 2 years": "2 years is 24 months.",
    "一斤等于几两": "1斤等于10两。",
    "二两是多少克": "2两等于100克。",
    "两斤半是多少公斤": "2.5斤等于1.25公斤。",
    "五千米是多少英里": "5公里约等于3.11英里。",
    "一万两千米是多少公里": "12000米等于12公里。",
    "一米八是多少英尺": "1.8米约等于5.91英尺。",
    "零下十度是多少华氏度": "-10摄氏度等于14华氏度。",
    "三亩是多少平方米": "3亩等于2000平方米。",
    "2 miles in km >> and in feet?": "2 miles is 10,560 feet.",
    "2 feet in inches >> what about 3?": "3 feet is 36 inches.",
    "212 degrees in Celsius >> in kelvin": "212 degrees Fahrenheit is 373.15 kelvin.",
    "convert Celsius to Fahrenheit >> twenty": "20 degrees Celsius is 68 degrees Fahrenheit.",
    "一斤是多少克 >> 两斤呢": "2斤等于1000克。",
    "how many grams in a cup of flour": (
        "I cannot convert US cups to grams. One is a volume and the other a weight, "
        "so it depends on what you are measuring."
    ),
    "how many grams of protein in a pound of chicken": None,
    "how many calories in a pound": None,
    "how many hours do I need in a day": None,
    "how many hours in a day on Mars": None,
    "1/0 cups in ml": None,
}


async def test_conversions(replies):
    assert await replies(CONVERSIONS) == CONVERSIONS


async def test_looser_wording_once_the_topic_is_known(replies):
    expected = {
        "I have 3 yards, how many feet is that?": "3 yards is 9 feet.",
        "convert 3 yards": "Into which unit?",
        "convert 3 yards >> feet": "3 yards is 9 feet.",
        "convert 3 litres to miles": "I cannot convert litres to miles.",
        "20 dollars in euros": "I cannot convert currencies, since I have no exchange rates.",
        "一百美元等于多少人民币": "我没有汇率，不能换算货币。",
    }
    assert await replies(expected, "arithmetic") == expected


async def test_pints_follow_the_locale(assistant, monkeypatch):
    assert await assistant.hears("a pint in ml") == "1 US pint is about 473.18 millilitres."
    monkeypatch.setenv("LC_ALL", "en_GB.UTF-8")
    assert await assistant.hears("a pint in ml") == "1 imperial pint is about 568.26 millilitres."
    assert await assistant.hears("a US pint in ml") == "1 US pint is about 473.18 millilitres."


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_unit_converts_to_the_others_of_its_kind_and_back(language):
    kinds = dict(language_file(language, "units")["units"])
    del kinds["money"]
    for kind, entries in kinds.items():
        first, *others = (Unit(kind, definition, "", "") for definition in entries)
        for unit in others:
            there = convert([(Fraction(7), first)], unit)
            assert there != 7 or "centimeter ** 3" in unit.definition
            assert convert([(there, unit)], first) == 7, unit


async def test_pint_works_off_the_event_loop(assistant, monkeypatch):
    threads = []

    def watched(*arguments):
        threads.append(threading.current_thread())
        return convert(*arguments)

    monkeypatch.setattr(conversion, "convert", watched)
    await assistant.hears("2 feet in inches")
    assert len(threads) == 1
    assert threads[0] is not threading.current_thread()


def test_reading_a_sentence_does_not_load_pint():
    program = """
import sys
from voiced.skills.answers.skill import AnswersSkill
from voiced.skills.sentence import Sentence
assert AnswersSkill().match(Sentence("how many cups in a gallon"))
assert not AnswersSkill().match(Sentence("how many people live in Peru"))
assert "pint" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


async def test_bits_and_heights_as_people_write_them(replies):
    expected = {
        "convert 8 Gb to megabytes": "8 gigabits is 1,000 megabytes.",
        "convert 100 Mb to MB": "100 megabits is 12.5 megabytes.",
        "convert 8 gb to mb": "8 gigabytes is 8,000 megabytes.",
        "8Gb是多少MB": "8吉比特等于1000兆字节。",
        "一米七五是多少厘米": "1.75米等于175厘米。",
        "一米零五是多少厘米": "1.05米等于105厘米。",
    }
    assert await replies(expected) == expected
