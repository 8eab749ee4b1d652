"""Spells a text for a voice that does without espeak-ng, and knows only its own alphabet."""

import unicodedata
from collections.abc import Container

import regex
from num2words import CONVERTER_CLASSES, num2words

_NUMBER = regex.compile(r"\d+")
_LONGEST_NUMBER = 12  # digits; a longer one, or one with a leading zero, is read digit by digit
_PLAIN = str.maketrans("’ʼ‘`–—", "''''--")


def letters(text: str, alphabet: Container[str], language: str) -> list[str]:
    """Each character in a form that the voice knows. It is left out if there is none."""
    if "1" not in alphabet:
        text = without_digits(text, language)
    spelt: list[str] = []
    for character in unicodedata.normalize("NFC", " ".join(text.split())):
        # Piper's voices are trained on decomposed text, so that form comes first.
        forms = [
            unicodedata.normalize(form, case)
            for case in (character, character.casefold(), character.translate(_PLAIN))
            for form in ("NFD", "NFC")
        ]
        whole = (form for form in forms if all(each in alphabet for each in form))
        spelt += next(whole, [each for each in forms[2] if each in alphabet])
    return spelt


def without_digits(text: str, language: str) -> str:
    """Numbers are in English where num2words lacks the language, which is better than lost."""
    language = language if language in CONVERTER_CLASSES else "en"
    return _NUMBER.sub(lambda number: f" {_in_words(number[0], language)} ", text)


def _in_words(digits: str, language: str) -> str:
    is_code = len(digits) > _LONGEST_NUMBER or digits.startswith("0")
    return " ".join(
        num2words(int(each), lang=language) for each in (digits if is_code else [digits])
    )
