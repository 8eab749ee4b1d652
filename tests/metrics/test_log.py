import logging
from dataclasses import replace

from voiced.config import Settings
from voiced.events import Failure, Token, Transcript, TurnEnded
from voiced.metrics.log import log_turns, summary

TURN = TurnEnded("my\nsecret", "your secret", 130, 40, {"pause": 30, "output": 100}, cache="hit")


def test_what_was_said_is_not_logged_by_default(caplog):
    caplog.set_level(logging.DEBUG)
    observe = log_turns(lambda: Settings().log.transcripts)
    for event in Transcript("secret"), Token("secret"), TURN, Failure("It broke."):
        observe(event)
    assert caplog.messages == ["Turn: 130 ms = pause 30 + output 100; cache hit", "It broke."]


def test_words_that_were_asked_for_stay_on_one_line(caplog):
    caplog.set_level(logging.INFO)
    log_turns(lambda: True)(TURN)
    assert caplog.messages[0].endswith(r"'my\nsecret' -> 'your secret'")


def test_a_turn_that_was_never_heard_says_why():
    turn = replace(TURN, latency_ms=None, interrupted=True, cache="miss", cache_cause="new")
    assert summary(turn) == "no sound = pause 30 + output 100; cache miss (new); interrupted"
