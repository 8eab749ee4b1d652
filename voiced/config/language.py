"""Language codes, as people and locales write them."""

import re

_TAG = re.compile(r"([a-z]{2,3})([-_][a-z0-9]+)*(\.[\w-]+)?")
_SYNONYMS = {"cmn": "zh", "nb": "no"}  # Whisper's names for Mandarin and Bokmål


def language_code(tag: str) -> str:
    """The bare code: "EN", "en-US" and "en_US.UTF-8" are all "en"."""
    if not (found := _TAG.fullmatch(tag.strip().lower())):
        raise ValueError('write a language as its code, such as "en" or "zh-CN"')
    return _SYNONYMS.get(found[1], found[1])
