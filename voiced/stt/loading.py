"""Loads the STT that the settings ask for."""

import logging

from voiced.config.sections.listen import ListenSettings
from voiced.config.sections.speed import SpeedSettings
from voiced.stt.base import STT, Commands

log = logging.getLogger(__name__)


def load_stt(listen: ListenSettings, speed: SpeedSettings, commands: Commands | None = None) -> STT:
    """Blocks for the seconds that a local model takes to load."""
    if listen.url:
        from voiced.stt.wyoming import WyomingSTT

        return WyomingSTT(listen)
    from voiced.stt.whisper.stt import WhisperSTT

    whisper = WhisperSTT(listen, short_window=speed.short_window, commands=commands)
    log.info("Whisper %s runs on the %s", listen.model, whisper.device.upper())
    return whisper
