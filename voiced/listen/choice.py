"""The recogniser that the settings ask for."""

import logging

from voiced.config.listen import ListenSettings
from voiced.config.speed import SpeedSettings
from voiced.listen.ports import Recogniser
from voiced.listen.whisper import Whisper

log = logging.getLogger(__name__)


def load_recogniser(settings: ListenSettings, speed: SpeedSettings) -> Recogniser:
    whisper = Whisper(settings, short_window=speed.short_window)
    log.info("Whisper %s runs on the %s", settings.model, whisper.device.upper())
    return whisper
