import pytest

from tests.support.clips import clip
from voiced.stt.base import Transcription
from voiced.turn_detection import heuristic
from voiced.turn_detection.heuristic import HeuristicTurnDetector
from voiced.turn_detection.silence import silence_needed_s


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


@pytest.mark.parametrize("text", ["", "..."])
async def test_a_transcription_without_words_is_undecided(text):
    assert await HeuristicTurnDetector().end_probability(Transcription(text), clip("yes")) == 0.5
