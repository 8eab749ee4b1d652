"""Loads the STT that the settings ask for."""

import logging

from voiced.config.sections.listen import ListenSettings
from voiced.config.sections.speed import SpeedSettings
from voiced.stt.base import STT, Commands

log = logging.getLogger(__name__)


def load_stt(
    listen: ListenSettings,
    speed: SpeedSettings,
    commands: Commands | None = None,
    *,
    any_language: bool = False,
) -> STT:
    """Blocks for the seconds that a local model takes to load.

    With `any_language` the STT chooses among all that it knows, not among `listen.language`.
    """
    if listen.url:
        from voiced.stt.wyoming import WyomingSTT

        return WyomingSTT(listen, any_language=any_language)
    from voiced.stt.whisper.stt import WhisperSTT

    whisper = WhisperSTT(
        listen, short_window=speed.short_window, commands=commands, any_language=any_language
    )
    log.info("Whisper %s runs on the %s", whisper.choice, whisper.device.upper())
    return whisper
