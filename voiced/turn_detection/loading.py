"""Loads the turn detector that the settings ask for."""

import logging

from voiced import models
from voiced.config import Settings
from voiced.errors import VoicedError
from voiced.turn_detection.base import TurnDetector
from voiced.turn_detection.fused import FusedTurnDetector
from voiced.turn_detection.smart_turn import SmartTurn

log = logging.getLogger(__name__)


def load_turn_detector(settings: Settings) -> TurnDetector:
    """Blocks. If Smart Turn cannot be had, this says so, and the detector does without."""
    name = settings.listen.turn_model
    smart_turn = None
    if name and settings.speed.judge_end:
        try:
            smart_turn = SmartTurn(models.obtain("turn", name))
        except VoicedError as error:
            log.warning("%s %s", models.WITHOUT["turn"], error)
    return FusedTurnDetector(smart_turn)
