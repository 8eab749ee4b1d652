"""Patterns are compiled on first use, so a broken one would otherwise wait for a user."""

import pytest

from voiced.skills.patterns import patterns
from voiced.skills.wording import Wording, language_file

TABLES = {
    "lists": "kinds positions mentions lists loose_lists implied_lists references another steps "
    "questions notes loose_notes note_references",
    "weather": "units parts periods implied_periods places loose_places short_places subjects",
    "alerts": "kinds ringing general follow_ups places",
    "alarms": "kinds plain loose ways follow_ups",
    "timers": "plain loose",
    "voice": "",
    "volume": "",
    "media": "",
    "applications": "",
    "desktop": "",
}


@pytest.mark.parametrize("part", TABLES)
@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_pattern_compiles(language, part):
    patterns(language, part).precompile()
    for table in TABLES[part].split():
        assert patterns(language, part).meaning(table, "\n") is None


@pytest.mark.parametrize("part", ["lists", "weather"])
def test_both_languages_have_every_reply(part):
    english, mandarin = (language_file(language, part)["replies"] for language in ("en", "zh"))
    assert english.keys() == mandarin.keys()


def test_a_file_says_how_its_patterns_match():
    assert patterns("en", "lists")["pronoun"].fullmatch("IT")
    assert not patterns("en", "units").search("ingredient", "q of flour")
    assert patterns("en", "desktop")["not_battery"].search("my car battery")
    assert not patterns("en", "desktop")["not_battery"].search("a scarce battery")


@pytest.mark.parametrize(
    ("language", "parts", "text"),
    [
        ("en", [], ""),
        ("en", ["tea"], "tea"),
        ("en", ["tea", "figs", "salt"], "tea, figs and salt"),
        ("zh", ["茶", "醋", "盐"], "茶、醋和盐"),
    ],
)
def test_a_series(language, parts, text):
    assert Wording(language, "lists").series(parts) == text
