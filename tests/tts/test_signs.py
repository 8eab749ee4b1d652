"""No digit or sign is lost without a rule, in any language that has a voice."""

import random
import sys
import tomllib
from functools import cache
from pathlib import Path

import pytest
import regex
from piper_tts.phonemize_espeak import EspeakPhonemizer

from tests.support.reading import said, words
from voiced.config.sections.speak import SpeakSettings
from voiced.tts.chunker import Chunker
from voiced.tts.normalize.signs import MAY_GO

CATALOGUE = tomllib.loads((Path(__file__).parents[2] / "models/voice.toml").read_text())
LANGUAGES = sorted({code for [voice, *_] in CATALOGUE.values() for code in voice["languages"]})
ESPEAK_NAMES = {"en": "en-us", "zh": "cmn", "no": "nb"}

SIGNS = regex.findall(
    rf"(?!{MAY_GO})[\p{{S}}\p{{P}}\p{{No}}\p{{Nl}}]", "".join(map(chr, range(sys.maxunicode // 8)))
)
COMMON = "+−×÷=≠<>≤≥≈±√^%‰°€$£¥₩¢²⁸½/&@#§∞"
# These may go elsewhere, but not here.
MEANINGFUL = ["-7", "–7", "(-7)", "6 * 7", "6*7", "6 - 7 = 1", "6-7", "~7", "6 != 7", "6! = 7"]
NUMBERS = ["7", "42", "365", "1984", "2.5", "1,250", "90210", "3/4", "14:05", "$5", "20%", "8 km"]
BEFORE = ["", "It is ", "call ", "on ", "x ", "(", "**", "价格是", "拨打", "Jan ", "a ", "B"]
AFTER = ["", ".", " mg", " more", "s", "个", "年", ")", "**", "th", " pm"]


@cache
def phonemizer():
    return EspeakPhonemizer()


def heard(text, language):
    """The sounds that espeak-ng makes of the reading, which is where signs used to vanish."""
    parts = [
        phonemizer().phonemize(ESPEAK_NAMES.get(word.language, word.language), word.text)
        for word in words([text], [language])
    ]
    return regex.sub(r"[^\p{L}]|[ˈˌ]", "", "".join("".join(map("".join, part)) for part in parts))


@pytest.mark.parametrize("language", LANGUAGES)
def test_signs_are_heard_in_every_language(language):
    texts = [form.format(sign) for sign in COMMON for form in ("6 {} 7", "{}7", "6{}")]
    for text in [*texts, *MEANINGFUL]:
        without = regex.sub(r"[^\d( ]", " ", text, count=1)
        assert heard(text, language) != heard(without, language), text
    for decimal in ("3,5", "3.5"):
        assert heard(decimal, language) != heard("3 5", language) or language in ("en", "zh")


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_sign_is_left_to_espeak(language):
    text = " and ".join(f"6 {sign} 7{sign} then {sign}8" for sign in COMMON)
    assert not regex.findall(r"[^\p{L}\p{M}\d ,.'’\u200c\u200d-]", said(text, [language]))


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_reply_of_only_code_or_emoji_says_so_in_its_language(language):
    notes = [said(text, [language]) for text in ("```c\nx = 1;\n```", "🎉")]
    assert all(notes) and notes[0] != notes[1]
    assert (notes[0] == said("```c\nx;\n```", ["en"])) == (language == "en")
    assert {word.language for word in words(["🎉"], [language])} == {language}


@pytest.mark.parametrize("language", ["en", "zh", "de", "ru"])
def test_any_sign_beside_any_number_is_spoken(language):
    choose = random.Random(language).choice
    for _ in range(400):
        sign = choose(choose([SIGNS, COMMON]))
        left, right = choose(BEFORE) + choose(NUMBERS), choose(NUMBERS) + choose(AFTER)
        form = choose([f"{left}\0{right}", f"{left} \0 {right}", f"{left}\0", f"so \0{right}"])
        text = form.replace("\0", sign)
        assert said(text, [language]) != said(form.replace("\0", " "), [language]), text
        assert words(text, [language]) == words([text], [language]), text


@pytest.mark.parametrize("language", ["en", "zh", "de", "uk"])
def test_every_digit_counts(language):
    """If a text with one digit changed is read the same, that digit was lost."""
    choose = random.Random(language).choice
    joints = [*"-–/:.,x^ ", " - ", " to ", "e", "'", "°"]
    for _ in range(400):
        numbers = "".join(choose(NUMBERS) + choose(joints) for _ in range(choose([0, 1, 2])))
        text = choose(BEFORE) + numbers + choose(NUMBERS) + choose(AFTER)
        digit = choose(list(regex.finditer(r"\d", text)))
        other = choose([each for each in "0123456789" if each != digit[0]])
        changed = text[: digit.start()] + other + text[digit.end() :]
        assert said(text, [language]) != said(changed, [language]), (text, changed)


def test_a_truncated_block_of_code_is_not_taken_for_a_stray_fence():
    chunker = Chunker(SpeakSettings(), ["en"])
    chunker.feed("Run this.\n```\nrm -r x. ls")
    chunker.close(truncated=True)
    assert [chunk.text for chunk in iter(chunker.cut, None)] == [
        "Run this.",
        "I have left out the code.",
    ]
