"""No digit or sign is lost without a rule, in any language that has a voice."""

import random
import sys
import tomllib
from functools import cache
from itertools import product
from pathlib import Path

import pytest
import regex
from babel import Locale
from piper_tts.phonemize_espeak import EspeakPhonemizer

from tests.support.reading import said, words
from voiced.config.sections.speak import SpeakSettings
from voiced.tts.chunker import Chunker
from voiced.tts.normalize import signs
from voiced.tts.normalize.english import numbers

CATALOGUE = tomllib.loads((Path(__file__).parents[2] / "models/voice.toml").read_text())
LANGUAGES = sorted({code for [voice, *_] in CATALOGUE.values() for code in voice["languages"]})
ESPEAK_NAMES = {"en": "en-us", "zh": "cmn", "no": "nb"}

# The list in docs/reading.md. It is written out here, so that the code cannot lengthen it unseen.
MAY_GO = (
    r"[\p{Terminal_Punctuation}…、·¡¿|\p{Pd}\p{Ps}\p{Pe}\p{Quotation_Mark}*_`~\\•\u2500-\u25ff"
    r"\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}]"
)
COUNTS = [40, pytest.param(1000, marks=pytest.mark.slow)]
SIGNS = regex.findall(
    rf"(?!{MAY_GO})[\p{{S}}\p{{P}}\p{{No}}\p{{Nl}}]", "".join(map(chr, range(sys.maxunicode // 8)))
)
COMMON = "+−×÷=≠<>≤≥≈±√^%‰°€$£¥₩¢²⁸½/&@#§∞"
# These may go elsewhere, but not here.
MEANINGFUL = ["-7", "–7", "(-7)", "6 * 7", "6*7", "6 - 7 = 1", "6-7", "~7", "6 != 7", "6! = 7"]
MEANINGFUL += ["▲7", "▼7", "6⭐"]
NUMBERS = ["7", "42", "365", "1984", "2.5", "1,250", "90210", "3/4", "14:05", "$5", "20%", "8 km"]
BEFORE = ["", "It is ", "call ", "on ", "x ", "(", "**", "价格是", "拨打", "Jan ", "a ", "B"]
AFTER = ["", ".", " mg", " more", "s", "个", "年", ")", "**", "th", " pm"]


@cache
def phonemizer():
    return EspeakPhonemizer()


@cache
def heard(text, language):
    """The sounds that espeak-ng makes of the reading, which is where signs used to vanish."""
    parts = [
        phonemizer().phonemize(ESPEAK_NAMES.get(word.language, word.language), word.text)
        for word in words([text], [language])
    ]
    return regex.sub(r"[^\p{L}]|[ˈˌ]", "", "".join("".join(map("".join, part)) for part in parts))


@pytest.mark.slow
def test_signs_are_heard_in_every_language():
    texts = [form.format(sign) for sign in COMMON for form in ("6 {} 7", "{}7", "6{}")]
    for language, text in product(LANGUAGES, [*texts, *MEANINGFUL]):
        without = regex.sub(r"[^\d( ]", " ", text, count=1)
        assert heard(text, language) != heard(without, language), (language, text)


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_language_has_its_own_words(language):
    def read(text):
        return said(text, [language])

    text = " and ".join(f"6 {sign} 7{sign} then {sign}8" for sign in COMMON)
    assert not regex.findall(r"[^\p{L}\p{M}\d ,.'’\u200c\u200d-]", read(text))

    notes = ["```c\nx = 1;\n```", "🎉"]
    assert all(map(read, notes)) and read(notes[0]) != read(notes[1])
    for text in [*notes, "-3,5 °C", "6 × 7", "1/2"]:
        assert {word.language for word in words([text], [language])} == {language}, text
        assert (read(text) == said(text)) == (language == "en"), text
    assert len({read(text) for text in ("-3,5 °C", "3,5 °C", "-3 5 °C", "-3,5")}) == 4

    month = Locale.parse(language).months["format"]["wide"][5]
    day = "" if language in ("en", "zh") else f"14. {month}"
    assert not any(word.mark for word in words([f"{day} Dr. Müller"], [language]))


def texts_with_a_sign(seed, count):
    """Pairs of a text with a gap beside a number, and the sign that goes there."""
    choose = random.Random(seed).choice
    for _ in range(count):
        left, right = choose(BEFORE) + choose(NUMBERS), choose(NUMBERS) + choose(AFTER)
        form = choose([f"{left}\0{right}", f"{left} \0 {right}", f"{left}\0", f"so \0{right}"])
        yield form, choose(choose([SIGNS, COMMON]))


def lost_signs(language, count):
    """A sign is lost if the text reads as it does with a space, or with a silent sign, there."""
    return [
        form.replace("\0", sign)
        for form, sign in texts_with_a_sign(language, count)
        if said(form.replace("\0", sign), [language])
        in [said(form.replace("\0", silent), [language]) for silent in " 🎉"]
    ]


@pytest.mark.parametrize("count", COUNTS)
@pytest.mark.parametrize("language", ["en", "zh", "de", "ru"])
def test_any_sign_beside_any_number_is_spoken(language, count):
    assert lost_signs(language, count) == []
    for form, sign in texts_with_a_sign(language, count // 4):
        text = form.replace("\0", sign)
        assert words(text, [language]) == words([text], [language]), text


def lost_digits(language, count):
    """If a text with one digit changed is read the same, that digit was lost."""
    choose = random.Random(language).choice
    joints = [*"-–/:.,x^ ", " - ", " to ", "e", "'", "°"]
    for _ in range(count):
        numbers = "".join(choose(NUMBERS) + choose(joints) for _ in range(choose([0, 1, 2])))
        text = choose(BEFORE) + numbers + choose(NUMBERS) + choose(AFTER)
        digit = choose(list(regex.finditer(r"\d", text)))
        other = choose([each for each in "0123456789" if each != digit[0]])
        changed = text[: digit.start()] + other + text[digit.end() :]
        if said(text, [language]) == said(changed, [language]):
            yield text, changed


@pytest.mark.parametrize("count", COUNTS)
@pytest.mark.parametrize("language", ["en", "zh", "de", "uk"])
def test_every_digit_counts(language, count):
    assert list(lost_digits(language, count)) == []


def test_a_lost_sign_or_digit_would_be_found(monkeypatch):
    monkeypatch.setattr(signs.unicodedata, "name", lambda *_: "")
    assert lost_signs("en", 40)
    monkeypatch.setattr(numbers, "digits", lambda text: "digits")
    assert list(lost_digits("en", 40))


def test_a_truncated_block_of_code_is_not_taken_for_a_stray_fence():
    chunker = Chunker(SpeakSettings(), ["en"])
    chunker.feed("Run this.\n```\nrm -r x. ls")
    chunker.close(truncated=True)
    assert [chunk.text for chunk in iter(chunker.cut, None)] == [
        "Run this.",
        "I have left out the code.",
    ]
