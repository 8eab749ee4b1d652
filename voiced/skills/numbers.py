"""Turns numbers that are spelt out into digits."""

import warnings

import cn2an
from text_to_num import alpha2digit

from voiced.skills.wording import Language


def with_digits(text: str, language: Language) -> str:
    """Every number word is taken for a number, so look for fixed phrases before calling this."""
    if language == "en":
        return str(alpha2digit(text, "en", 0))
    with warnings.catch_warnings(action="ignore"):  # it warns of what it leaves as it is
        return str(cn2an.transform(text))
