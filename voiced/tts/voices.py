"""A voice for each language."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from voiced import models
from voiced.config.sections.speak import DEFAULT_VOICE, SpeakSettings
from voiced.errors import VoicedError
from voiced.tts.base import Take, Voice
from voiced.tts.espeak import EspeakTTS
from voiced.tts.languages import is_latin
from voiced.tts.piper.voice import load_voice
from voiced.tts.words import Chunk, Word
from voiced.tts.wyoming import WyomingTTS

log = logging.getLogger(__name__)


def voice_names(settings: SpeakSettings, languages: Sequence[str]) -> dict[str, str | None]:
    """The local Piper voice for each language that is to be spoken, where there is one."""
    if settings.url:
        return {}
    chosen = _chosen(settings, languages)
    wanted = [*languages, *chosen]
    if not any(map(is_latin, wanted)):
        wanted.append("en")  # for the names and terms that every language borrows
    return {code: chosen.get(code) or models.voice_for_language(code) for code in wanted}


def _chosen(settings: SpeakSettings, languages: Sequence[str]) -> dict[str, str]:
    if settings.voice == DEFAULT_VOICE:
        return ({"en": DEFAULT_VOICE} if "en" in languages else {}) | settings.voices
    own = re.split("[_-]", Path(settings.voice).name)[0]
    return {own if own in languages else languages[0]: settings.voice} | settings.voices


def _remote_voices(settings: SpeakSettings, languages: Sequence[str]) -> dict[str, WyomingTTS]:
    """The first language comes first, and has the server's own voice unless one is named."""
    if not settings.url:
        return {}
    named = (
        _chosen(settings, languages) if "voice" in settings.model_fields_set else settings.voices
    )
    names = {languages[0]: None, **named}
    return {code: WyomingTTS(settings.url, name) for code, name in names.items()}


class VoiceRegistry:
    def __init__(self, settings: SpeakSettings, languages: Sequence[str], stream: bool) -> None:
        self._names = voice_names(settings, languages)
        self._required = _chosen(settings, languages).keys()
        self._stream = stream
        self._remote = _remote_voices(settings, languages)
        self._voices: dict[str, Voice] = dict(self._remote)

    def voice(self, language: str) -> Voice:
        return self._voices.get(language) or EspeakTTS()

    def load(self) -> list[str]:
        """Loads and warms the voices, and gives their languages. Blocks, and may download."""
        if self._remote:
            next(iter(self._remote.values())).warm()  # wyoming-piper holds one voice at a time
            return list(self._remote)
        for language, name in self._names.items():
            try:
                if name:
                    self._voices[language] = load_voice(models.voice_file(name), self._stream)
            except VoicedError as error:
                if language in self._required:
                    raise
                log.warning("espeak-ng will speak '%s'. %s", language, error)
            list(self.voice(language).render(Chunk([Word("1", 0, language, ".")]), 1.0, Take()))
        return list(self._names)
