"""Chooses and loads a voice for each language."""

import logging
from collections.abc import Sequence

from voiced import models
from voiced.config.sections.speak import DEFAULT_VOICE, SpeakSettings
from voiced.errors import VoicedError
from voiced.tts.base import TTS
from voiced.tts.espeak import EspeakTTS
from voiced.tts.languages import is_latin
from voiced.tts.wyoming import WyomingTTS

log = logging.getLogger(__name__)


def voice_names(settings: SpeakSettings, languages: Sequence[str]) -> dict[str, str | None]:
    """The local voice for each language that is to be spoken, where there is one."""
    if settings.url:
        return {}
    configured = _configured(settings, languages)
    wanted = [*languages, *configured]
    if not any(map(is_latin, wanted)):
        wanted.append("en")  # for the names and terms that every language borrows
    return {code: configured.get(code) or models.voice_for_language(code) for code in wanted}


def _configured(settings: SpeakSettings, languages: Sequence[str]) -> dict[str, str]:
    """The voices that the settings name, by language."""
    if settings.voice == DEFAULT_VOICE:
        return ({"en": DEFAULT_VOICE} if "en" in languages else {}) | settings.voices
    own = models.language_of_voice(settings.voice)
    return {own if own in languages else languages[0]: settings.voice} | settings.voices


def _wyoming_voices(settings: SpeakSettings, languages: Sequence[str]) -> dict[str, WyomingTTS]:
    """The first language comes first, and has the server's own voice unless one is named."""
    if not settings.url:
        return {}
    voice_is_set = "voice" in settings.model_fields_set
    named = _configured(settings, languages) if voice_is_set else settings.voices
    names = {languages[0]: None, **named}
    return {code: WyomingTTS(settings.url, name) for code, name in names.items()}


class VoiceRegistry:
    """The engine for each language: `override`, else Wyoming, Piper or Kokoro, else espeak-ng."""

    def __init__(
        self,
        settings: SpeakSettings,
        languages: Sequence[str],
        stream_vocoder: bool,
        *,
        override: TTS | None = None,
    ) -> None:
        self._settings = settings
        self._languages = languages
        self._stream_vocoder = stream_vocoder
        self._override = override
        self._wyoming = {} if override else _wyoming_voices(settings, languages)
        self._voices: dict[str, TTS] = dict(self._wyoming)

    def get(self, language: str) -> TTS:
        return self._override or self._voices.get(language) or EspeakTTS()

    def load(self) -> list[str]:
        """Loads and warms up the voices, and returns their languages. Blocks, and may download."""
        if self._override:
            return list(self._languages)
        if self._wyoming:
            next(iter(self._wyoming.values())).warm_up()  # wyoming-piper holds one voice at a time
            return list(self._wyoming)
        names = voice_names(self._settings, self._languages)
        for language, name in names.items():
            if name:
                self._load_local(language, name)
            if language not in self._voices:
                self.get(language).synthesize("1.", language, 1.0)
        return list(names)

    def _load_local(self, language: str, name: str) -> None:
        from voiced.tts.kokoro import voice as kokoro  # slow to import
        from voiced.tts.piper import voice as piper

        try:
            file = models.voice_file(name)
            if model_file := models.base_file(name):
                self._voices[language] = kokoro.load_voice(file, model_file, self._stream_vocoder)
            else:
                self._voices[language] = piper.load_voice(file, self._stream_vocoder)
        except VoicedError as error:
            if language in _configured(self._settings, self._languages):
                raise
            log.warning("espeak-ng will speak '%s'. %s", language, error)
