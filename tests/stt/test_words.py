import pytest

from voiced import words
from voiced.stt.base import Transcription
from voiced.turn_detection import heuristic
from voiced.turn_detection.silence import silence_needed_s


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


@pytest.mark.parametrize(
    ("text", "language", "finished"),
    [
        ("What is it for?", "en", True),
        ("A coffee with a.", "en", False),
        ("I was thinking...", "en", False),
        ("今天天气怎么样", "zh", True),
        ("我想要咖啡和", "zh", False),
    ],
)
def test_the_end_is_judged_from_the_text_where_there_are_no_probabilities(text, language, finished):
    wait_s = silence_needed_s(heuristic.completeness(Transcription(text, language), fade_db=3))
    assert wait_s < 0.3 if finished else wait_s > 1
