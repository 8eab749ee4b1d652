"""Speech recognition on a Wyoming server."""

from typing import TYPE_CHECKING

import regex
from opencc import OpenCC

from voiced.config.sections.listen import ListenSettings
from voiced.pcm import RATE, Samples, as_pcm16, normalised
from voiced.stt.base import EMPTY, STT, STTHints, Transcription
from voiced.wyoming_client import WyomingClient

if TYPE_CHECKING:
    from wyoming.event import Event

_FORMAT = RATE, 2, 1  # rate, bytes in a sample, channels
_CHINESE = regex.compile(r"(?!.*[\p{Hiragana}\p{Katakana}]).*\p{Han}")


class WyomingSTT(STT):
    """Connects for each pass, so it loads even while the server is down."""

    cancellable = False  # the server finishes every pass, cancelled or not

    def __init__(self, settings: ListenSettings, *, any_language: bool = False) -> None:
        assert settings.url
        self._client = WyomingClient(settings.url, "listen.url")
        self._languages = [] if any_language else settings.languages
        self._vocabulary = settings.vocabulary
        self._simplify = OpenCC("t2s").convert

    async def transcribe(self, samples: Samples, hints: STTHints) -> Transcription:
        text, language = await self._request(samples, hints.language)
        if not any(map(str.isalnum, text)):
            return EMPTY
        if self._languages and language not in (*self._languages, hints.language or None):
            language = self._language_of(text)
        return Transcription(self._simplify(text) if language == "zh" else text, language)

    async def _request(self, samples: Samples, known: str) -> tuple[str, str]:
        from wyoming.asr import Transcribe, Transcript
        from wyoming.audio import AudioChunk, AudioStart, AudioStop

        language = known or (self._languages[0] if len(self._languages) == 1 else None)
        samples = normalised(samples)
        seconds = (samples[start : start + RATE] for start in range(0, len(samples), RATE))
        request = [
            Transcribe(language=language, transcript_terms=self._vocabulary or None),
            AudioStart(*_FORMAT),
            *(AudioChunk(*_FORMAT, as_pcm16(second)) for second in seconds),
            AudioStop(),
        ]

        def handle(event: Event) -> tuple[str, str] | None:
            if not Transcript.is_type(event.type):
                return None
            transcript = Transcript.from_event(event)
            return " ".join(transcript.text.split()), language or transcript.language or ""

        return await self._client.request(request, handle)

    def _language_of(self, text: str) -> str:
        """Guess the language from the script, since servers seldom report it. Empty if unclear."""
        chinese = "zh" in self._languages and bool(_CHINESE.match(text))
        fitting = [code for code in self._languages if (code == "zh") == chinese]
        return fitting[0] if len(fitting) == 1 else ""
