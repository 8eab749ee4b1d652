"""Tells a word's language from its script."""

from collections.abc import Sequence

import regex

UNSPACED = frozenset({"zh", "yue", "ja"})

# Each script's languages, the likeliest first. All other languages are written in Latin letters.
_LANGUAGES = {
    "Han": ["zh", "ja", "yue"],
    "Hiragana": ["ja"],
    "Katakana": ["ja"],
    "Hangul": ["ko"],
    "Cyrillic": ["ru", "uk", "bg", "sr", "be", "mk", "kk"],
    "Greek": ["el"],
    "Arabic": ["ar", "fa", "ur"],
    "Hebrew": ["he"],
    "Devanagari": ["hi", "ne", "mr"],
    "Bengali": ["bn"],
    "Tamil": ["ta"],
    "Telugu": ["te"],
    "Malayalam": ["ml"],
    "Thai": ["th"],
    "Georgian": ["ka"],
    "Armenian": ["hy"],
}
_NOT_LATIN = {code for codes in _LANGUAGES.values() for code in codes}
_SCRIPT = regex.compile("|".join(rf"(?P<{name}>\p{{{name}}})" for name in [*_LANGUAGES, "Latin"]))


def is_latin(language: str) -> bool:
    return language not in _NOT_LATIN


def language_of(word: str, preferred: Sequence[str]) -> str | None:
    """The first of the preferred languages that is written like this, else the likeliest."""
    found = _SCRIPT.search(word)
    if not found or (found.lastgroup == "Greek" and len(word) == 1):  # π is a symbol
        return None
    if codes := _LANGUAGES.get(str(found.lastgroup)):
        return next((code for code in preferred if code in codes), codes[0])
    return next(filter(is_latin, preferred), "en")
