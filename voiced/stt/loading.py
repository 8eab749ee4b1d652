"""The recogniser that the settings ask for."""

import logging

from voiced.config.sections.listen import ListenSettings
from voiced.config.sections.speed import SpeedSettings
from voiced.stt.base import Commands, Recogniser

log = logging.getLogger(__name__)


def load_recogniser(
    settings: ListenSettings, speed: SpeedSettings, commands: Commands | None = None
) -> Recogniser:
    if settings.url:
        from voiced.stt.wyoming import RemoteRecogniser

        return RemoteRecogniser(settings)
    from voiced.stt.whisper.stt import Whisper

    whisper = Whisper(settings, short_window=speed.short_window, commands=commands)
    log.info("Whisper %s runs on the %s", settings.model, whisper.device.upper())
    return whisper
