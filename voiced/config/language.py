"""Language codes, as people and locales write them."""

import os
import re
import tomllib
from contextlib import suppress
from functools import cache

from voiced import paths

_TAG = re.compile(r"([a-z]{2,3})([-_][a-z0-9]+)*(\.[\w-]+)?")
_SYNONYMS = {"cmn": "zh", "nb": "no"}  # Whisper's names for Mandarin and Bokmål


def language_code(tag: str) -> str:
    """The bare code: "EN", "en-US" and "en_US.UTF-8" are all "en"."""
    if not (found := _TAG.fullmatch(tag.strip().lower())):
        raise ValueError('write a language as its code, such as "en" or "zh-CN"')
    return _SYNONYMS.get(found[1], found[1])


def locale_languages() -> list[str]:
    """The language of the user's desktop, if voiced can hear and speak it, and then English."""
    names = (os.environ.get(variable) for variable in ("LC_ALL", "LC_MESSAGES", "LANG"))
    locale = next(filter(None, names), "C")
    if locale.partition(".")[0] not in ("C", "POSIX"):  # as in gettext
        locale = os.environ.get("LANGUAGE", "").partition(":")[0] or locale
    with suppress(ValueError):
        code = language_code(locale.partition("@")[0])
        if code != "en" and code in _languages_with_a_voice():
            return [code, "en"]
    return ["en"]


@cache
def _languages_with_a_voice() -> set[str]:
    """The catalogue has voices only for languages that Whisper knows."""
    voices = tomllib.loads((paths.bundled("models") / "voice.toml").read_text(encoding="utf-8"))
    return {code for sources in voices.values() for code in sources[0]["languages"]}
