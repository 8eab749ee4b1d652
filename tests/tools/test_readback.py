import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voiced.tools.readback import read_back
from voiced.tts.normalize.normalizer import TextNormalizer

HIDING_PLACES = [
    *("```", "~~~", "\n", "<think>", "</think>", "<!--", "-->", "[a](", ")", "https://", "www."),
    *("<b c=", "<", ">", "<|", "|>", "|", "&", ";", "*", " ", "\x1b[8m", "\u202e", "\u200b"),
]


def spoken(text):
    normalizer = TextNormalizer(["en"], {})
    normalizer.feed(text)
    normalizer.close()
    return " ".join(word.text for word in iter(normalizer.next_word, None))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"to": "jo@example.org"}, "to: jo at sign example dot org"),
        ({"the_path": "~/*"}, "the path: tilde slash star"),
        ({"a": "it's 3", "b": -1.5, "c": True}, "a: it's 3; b: minus 1.5; c: yes"),
        ({"a": "", "b": " ", "c": None}, "a: empty text; b: space; c: nothing"),
        ({"a": "x; b: y"}, "a: x semicolon b colon y"),
        ({"a": "x\u3164\ufe01"}, "a: x hangul filler variation selector 2"),
        (
            {"a": ["x", {"b": 1}]},
            "a: a list of 2 (x, a group of 1 (b: 1), end of group), end of list",
        ),
        ({"a": "你好"}, "a: 你好"),
    ],
)
def test_every_argument_is_put_into_words(arguments, words):
    assert read_back("send_mail", arguments) == f"Run send mail, with {words}."


@settings(derandomize=True, max_examples=40, deadline=None)
@given(*[st.lists(st.sampled_from(HIDING_PLACES), max_size=3).map("".join)] * 2)
def test_nothing_can_hide_from_the_voice(before, after):
    wrapped = f"{before}zebra{after}"
    text = read_back("test", {wrapped: [wrapped], "last": "yak"})
    assert text.isprintable()
    assert re.findall("zebra|yak", spoken(text)) == ["zebra", "zebra", "yak"]
