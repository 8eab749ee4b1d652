import pytest

from voiced import words


@pytest.mark.parametrize("text", ["Mm-hmm.", "Uh-huh", "Yeah, right.", "Okay.", "嗯,好的"])
def test_backchannels(text):
    assert words.is_backchannel(text)


@pytest.mark.parametrize("text", ["", "No.", "Okay, but why?", "Right now?", "好吃吗"])
def test_what_is_no_backchannel(text):
    assert not words.is_backchannel(text)


@pytest.mark.parametrize("text", ["Stop.", "Okay, stop talking!", "That's enough.", "别说了"])
def test_ways_to_say_stop(text):
    assert words.is_stop(text)


@pytest.mark.parametrize("text", ["Stop the timer.", "Cancel all timers", "停车场在哪里"])
def test_a_request_that_only_starts_like_stop(text):
    assert not words.is_stop(text)


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("OK, Naboo, what time is it?", "what time is it?"),
        ("Okay Nabu.", ""),
        ("Play a song", "Play a song"),
    ],
)
def test_the_wake_word_is_removed_however_it_is_spelt(text, rest):
    assert words.without_leading("Okay Nabu", text, expected=True) == rest


def test_only_the_wake_word_itself_is_removed_where_none_is_expected():
    for text, rest in [("Okay, now what?", "Okay, now what?"), ("Okay Nabu, why?", "why?")]:
        assert words.without_leading("Okay Nabu", text, expected=False) == rest


def test_numbers_keep_their_difference():
    assert words.are_same("It is 1.5, yes", "it is 1.5 yes.")
    assert not words.are_same("1.5", "1 5")


@pytest.mark.parametrize(("text", "start"), [("Turn it of", "Turn it"), ("今天天气。", "今天天")])
def test_the_last_word_is_left_out(text, start):
    assert words.without_last_word(text) == start


@pytest.mark.parametrize(("text", "start"), [("Well, it's...", "Well, it's"), ("今天。", "今天")])
def test_the_final_punctuation_is_left_out(text, start):
    assert words.up_to_last_word(text) == start


@pytest.mark.parametrize(
    ("first", "second", "whole"),
    [
        (
            "Set a timer for 5 minutes.",
            "And 30 seconds.",
            "Set a timer for 5 minutes and 30 seconds.",
        ),
        ("What time is it?", "In Tokyo.", "What time is it in Tokyo?"),
        ("Please call...", "Kathryn.", "Please call Kathryn."),
        ("My provider is.", "AT&T.", "My provider is AT&T."),
        ("I have a cat.", "What should it eat?", "I have a cat. What should it eat?"),
        ("It is 555.", "0123.", "It is 555 0123."),
        ("倒计时5分钟。", "30秒。", "倒计时5分钟30秒。"),
        ("现在几点？", "在东京。", "现在几点在东京？"),
        ("Count.", "", "Count."),
    ],
)
def test_two_parts_read_as_one_utterance(first, second, whole):
    assert words.joined(first, second) == whole
