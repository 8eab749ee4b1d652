"""What `describe` offers. A client's names are only compared with these, and never loaded."""

from importlib.metadata import version
from typing import Any

from wyoming import info

from voiced.config import Settings
from voiced.config.language import language_code
from voiced.server.names import CHAT_MODEL, STT_MODEL, shown_name
from voiced.server.wyoming.messages import RefusalError, Transcribe, Voice
from voiced.tts.voices import voice_names

NAME = "voiced"


class Catalogue:
    def __init__(self, settings: Settings) -> None:
        self._languages = settings.listen.languages
        self._voices = _voices(settings)
        stt = info.AsrModel(**_artifact(STT_MODEL), languages=self._languages)
        voices = [
            info.TtsVoice(**_artifact(name), languages=languages)
            for name, languages in self._voices.items()
        ]
        chat = info.HandleModel(**_artifact(CHAT_MODEL), languages=self._languages)
        self.info = info.Info(
            asr=[
                info.AsrProgram(
                    **_program(),
                    models=[stt],
                    requires_external_vad=not settings.server.wyoming.detect_end,
                )
            ],
            tts=[info.TtsProgram(**_program(), voices=voices, supports_synthesize_streaming=True)],
            handle=[
                info.HandleProgram(**_program(), models=[chat], supports_handled_streaming=True)
            ],
        )

    def check(self, request: Transcribe) -> None:
        if request.name and request.name != STT_MODEL:
            raise RefusalError(
                "unknown-model", f"There is no such model; name {STT_MODEL}, or none."
            )
        if request.language:
            _one_of(self._languages, request.language)

    def language_of(self, voice: Voice | None) -> str | None:
        """Each language has one voice, so the language is all that a name can choose."""
        if not voice:
            return None
        languages = [code for codes in self._voices.values() for code in codes]
        if voice.name:
            if voice.name not in self._voices:
                known = ", ".join(self._voices)
                raise RefusalError("unknown-voice", f"There is no such voice; choose {known}.")
            languages = self._voices[voice.name]
        if voice.language:
            return _one_of(languages, voice.language)
        return languages[0] if voice.name else None


def _voices(settings: Settings) -> dict[str, list[str]]:
    """The languages of each voice."""
    speak, languages = settings.speak, settings.listen.languages
    names = voice_names(speak, languages) or dict.fromkeys([*languages, *speak.voices])
    voices: dict[str, list[str]] = {}
    for code, name in names.items():
        shown = shown_name(name) if name else f"{NAME}-{code}"
        voices.setdefault(shown, []).append(code)
    return voices


def _one_of(languages: list[str], tag: str) -> str:
    try:
        if (code := language_code(tag)) in languages:
            return code
    except ValueError:
        pass
    raise RefusalError(
        "unknown-language",
        f"That language is not set up; choose {', '.join(languages)}, or add it to "
        "listen.language.",
    )


def _program() -> dict[str, Any]:
    return _artifact(NAME) | {"version": version(NAME)}


def _artifact(name: str) -> dict[str, Any]:
    attribution = info.Attribution(NAME, url="")
    return {
        "name": name,
        "attribution": attribution,
        "installed": True,
        "description": None,
        "version": None,
    }
