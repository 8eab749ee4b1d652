"""Chooses and loads a voice for each language."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from voiced import store
from voiced.config.speak import DEFAULT_VOICE, SpeakSettings
from voiced.errors import VoicedError
from voiced.speak import piper
from voiced.speak.languages import is_latin
from voiced.speak.voice import Voice

log = logging.getLogger(__name__)


def chosen_voices(settings: SpeakSettings, languages: Sequence[str]) -> dict[str, str]:
    """The voices that the user named, by language."""
    if settings.voice == DEFAULT_VOICE:
        return settings.voices
    own = re.split("[_-]", Path(settings.voice).name)[0]
    return {own if own in languages else languages[0]: settings.voice} | settings.voices


def load_voices(
    settings: SpeakSettings, languages: Sequence[str], stream: bool
) -> dict[str, Voice]:
    """A Piper voice for each language that has one. Blocks, and may download."""
    chosen = chosen_voices(settings, languages)
    wanted = [*languages, *chosen]
    if not any(map(is_latin, wanted)):
        wanted.append("en")  # for the names and terms that every language borrows
    voices = {}
    for language in dict.fromkeys(wanted):
        usual = DEFAULT_VOICE if language == "en" else store.voice_for_language(language)
        try:
            if name := chosen.get(language, usual):
                voices[language] = piper.load(store.voice_file(name), stream)
        except VoicedError as error:
            if language in chosen or language == languages[0] == "en":
                raise
            log.warning("espeak-ng will speak '%s'. %s", language, error)
    return voices
