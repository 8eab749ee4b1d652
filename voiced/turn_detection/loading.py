"""Loads the turn detector that the settings ask for."""

from voiced.config import Settings
from voiced.models.optional import load_optional
from voiced.turn_detection.base import TurnDetector
from voiced.turn_detection.fused import FusedTurnDetector
from voiced.turn_detection.smart_turn import SmartTurn


def load_turn_detector(settings: Settings) -> TurnDetector:
    """Blocks, but not for a download: the detector does without Smart Turn until it is there."""
    detector = FusedTurnDetector(None)
    name = settings.listen.turn_model
    if name and settings.speed.judge_end:
        load_optional("turn", name, lambda file: detector.use(SmartTurn(file)))
    return detector
