"""The built-in turn detector: joins Smart Turn, the STT's evidence and the words.

`python -m benchmarks.turn_detection` fits its weights.
"""

import json
from collections.abc import Mapping
from importlib import resources
from typing import TYPE_CHECKING

from voiced.stt.base import Transcription
from voiced.turn_detection import prosody, wording
from voiced.turn_detection.base import Pause, TurnDetector
from voiced.turn_detection.silence import from_log_odds, log_odds, probability_for

if TYPE_CHECKING:
    from voiced.turn_detection.smart_turn import SmartTurn

Weights = Mapping[str, float]
WEIGHTS_FILE = resources.files("voiced.turn_detection") / "weights.json"

# The recordings hold too few cases to fit these, so they are rules.
_COMMAND_LOG_ODDS = 2.0  # Whisper doubts the end of very short sentences
_AFTER_OPEN_ENDED_S = 1.6
_AFTER_WHOLE_NUMBER_S = 0.6
_WITHOUT_SMART_TURN_LOG_ODDS = -0.5
_WITHOUT_SMART_TURN_S = 0.5

# Log-probabilities that more words follow.
_HANGING = -1.0
_UNPUNCTUATED = -2.0
_USUAL = -3.0
_FULL_STOP = -3.7


class FusedTurnDetector(TurnDetector):
    """A logistic regression over `signals`. It waits longer if it has no Smart Turn."""

    def __init__(self, smart_turn: SmartTurn | None) -> None:
        self._smart_turn = smart_turn
        self._weights: dict[str, Weights] = json.loads(WEIGHTS_FILE.read_bytes())

    def use(self, smart_turn: SmartTurn) -> None:
        self._smart_turn = smart_turn

    async def end_probability(self, pause: Pause) -> float:
        if self._smart_turn and not pause.interim:
            heard = await self._smart_turn.end_probability(pause.samples)
            return fuse(pause, signals(pause, heard), self._weights["with_smart_turn"])
        return fuse(pause, signals(pause, None), self._weights["without_smart_turn"])

    def close(self) -> None:
        if self._smart_turn:
            self._smart_turn.close()


def signals(pause: Pause, smart_turn: float | None) -> dict[str, float]:
    """Each is higher at the end of a turn. In a command or a question, they say more."""
    general = {"bias": 1.0, "stt": _USUAL - _continuation(pause.transcription)}
    if smart_turn is not None:
        general["smart_turn"] = log_odds(smart_turn)
    if not (pause.is_command or wording.is_request(pause.transcription.text)):
        return general
    fade_db = min(max(prosody.fade_db(pause.samples), 0), 2 * prosody.USUAL_FADE_DB)
    in_request = {**general, "fade": fade_db - prosody.USUAL_FADE_DB}
    return general | {f"request_{name}": value for name, value in in_request.items()}


def fuse(pause: Pause, signals: Mapping[str, float], weights: Weights) -> float:
    """The end probability, held down where nothing in the speech can tell that more will come."""
    score = sum(weights[name] * value for name, value in signals.items())
    least_s = least_silence_s(pause)
    if pause.is_command:
        score += _COMMAND_LOG_ODDS
    if "smart_turn" not in signals and not pause.interim:
        score += _WITHOUT_SMART_TURN_LOG_ODDS
        least_s = max(least_s, _WITHOUT_SMART_TURN_S)
    probability = from_log_odds(score)
    return min(probability, probability_for(least_s)) if least_s else probability


def least_silence_s(pause: Pause) -> float:
    """What a string of digits, a list or an address needs, however finished it sounds."""
    text = pause.transcription.text
    if pause.is_command or not wording.is_open_ended(text, pause.last_reply):
        return 0
    return _AFTER_WHOLE_NUMBER_S if wording.ends_in_whole_number(text) else _AFTER_OPEN_ENDED_S


def _continuation(transcription: Transcription) -> float:
    """The log-probability that more words follow: the STT's own, or else from its punctuation."""
    continuation = transcription.continuation
    if continuation is None:
        is_closed = transcription.text[-1] in ".?!。？！" or transcription.language == "zh"
        continuation = _FULL_STOP if is_closed else _UNPUNCTUATED
    return max(continuation, _HANGING) if wording.is_hanging(transcription.text) else continuation
