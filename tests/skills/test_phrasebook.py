"""Patterns are compiled on first use, so a broken one would otherwise wait for a user."""

import pytest

from voiced.skills.phrasebook import phrasebook
from voiced.skills.wording import language_file


@pytest.mark.parametrize("part", ["lists", "weather"])
@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_pattern_compiles(language, part):
    book, file = phrasebook(language, part), language_file(language, part)
    tables = [table for name, table in file.items() if name not in ("replies", "codes")]
    for table in (each for each in tables if isinstance(each, dict)):
        for patterns in table.values():
            for pattern in [patterns] if isinstance(patterns, str) else patterns:
                assert book.search(f"{pattern}|$", "")


@pytest.mark.parametrize("part", ["lists", "weather"])
def test_both_languages_have_every_reply(part):
    english, mandarin = (language_file(language, part)["replies"] for language in ("en", "zh"))
    assert english.keys() == mandarin.keys()
