"""The [listen] section."""

import re
from typing import Literal

from pydantic import Field, field_validator

from voiced.config.address import WyomingUrl
from voiced.config.language import language_code, locale_languages
from voiced.config.section import ModelName, Section

Mode = Literal["push-to-talk", "open", "wake"]
AUTO = "auto"
LOCALE = "locale"
_ENGLISH_MODEL = re.compile(r"\.en\b|distil")


class ListenSettings(Section):
    mode: Mode = "push-to-talk"
    """What starts a turn besides the key: nothing, any speech, or the wake word."""
    language: str | list[str] = Field(default=LOCALE, min_length=1)
    """A language code, such as "en" or "zh-CN", or a list; "locale" is yours and English."""
    model: ModelName = AUTO
    """The Whisper model: a catalogue name, a hub repository or a folder; auto measures."""
    url: WyomingUrl | None = None
    """A Wyoming server, as tcp://host:port, that recognises speech in place of `model`."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where Whisper runs; auto takes CUDA if it works."""
    vocabulary: list[str] = Field(default=[])
    """Names and terms that recognition should expect."""
    wake_word: ModelName = "okay_nabu"
    """okay_nabu, hey_jarvis, hey_mycroft, alexa, or a microWakeWord model's JSON file."""
    follow_up_s: float = Field(default=5, ge=0, le=600)
    """In wake mode, how long after a reply no wake word is needed."""
    patience: float = Field(default=1, ge=0.5, le=10)
    """Multiplies every wait for the end of a turn; raise it if you are cut off."""
    turn_model: ModelName = "smart-turn"
    """Smart Turn v3, which hears if you have finished: a catalogue name, an .onnx file, or ""."""
    max_utterance_s: float = Field(default=120, ge=1, le=600)
    """The longest utterance, in seconds; of a longer one, only the start is answered."""

    @field_validator("language")
    @classmethod
    def _as_codes(cls, language: str | list[str]) -> str | list[str]:
        if isinstance(language, str):
            return language if language == LOCALE else language_code(language)
        return list(dict.fromkeys(map(language_code, language)))

    @property
    def languages(self) -> list[str]:
        if self.language == LOCALE:
            # A server cannot be held to two languages, and these models know only English.
            is_english_only = self.url or _ENGLISH_MODEL.search(self.model)
            return ["en"] if is_english_only else locale_languages()
        return [self.language] if isinstance(self.language, str) else self.language
