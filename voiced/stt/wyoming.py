"""Speech recognition on a Wyoming server."""

import asyncio
import threading
from collections.abc import Callable

import regex
from opencc import OpenCC

from voiced.config.sections.listen import ListenSettings
from voiced.pcm import RATE, Samples, as_pcm16, normalised
from voiced.stt.base import EMPTY, STT, STTHints, Transcription
from voiced.wyoming_client import Server

_FORMAT = RATE, 2, 1  # bytes in a sample, channels
_CHINESE = regex.compile(r"(?!.*[\p{Hiragana}\p{Katakana}]).*\p{Han}")


class WyomingSTT(STT):
    """Connects only when asked, so it is ready whether or not the server is."""

    cancellable = False  # the server finishes every pass, cancelled or not

    def __init__(self, settings: ListenSettings) -> None:
        assert settings.url
        self._server = Server(settings.url, "listen.url")
        self._languages, self._vocabulary = settings.languages, settings.vocabulary
        self._simplify = OpenCC("t2s").convert if "zh" in self._languages else str

    async def transcribe(self, samples: Samples, hints: STTHints) -> Transcription:
        over = threading.Event()
        try:
            text, language = await asyncio.to_thread(self._ask, samples, over.is_set)
        finally:
            over.set()
        if not any(map(str.isalnum, text)):
            return EMPTY
        language = language if language in self._languages else self._language_of(text)
        return Transcription(self._simplify(text) if language == "zh" else text, language)

    def _ask(self, samples: Samples, unwanted: Callable[[], bool]) -> tuple[str, str]:
        from wyoming.asr import Transcribe, Transcript
        from wyoming.audio import AudioChunk, AudioStart, AudioStop

        language = self._languages[0] if len(self._languages) == 1 else None
        samples = normalised(samples)
        seconds = (samples[start : start + RATE] for start in range(0, len(samples), RATE))
        request = [
            Transcribe(language=language, transcript_terms=self._vocabulary or None),
            AudioStart(*_FORMAT),
            *(AudioChunk(*_FORMAT, as_pcm16(second)) for second in seconds),
            AudioStop(),
        ]
        with self._server.ask(request, unwanted) as events:
            heard = Transcript.from_event(next(e for e in events if Transcript.is_type(e.type)))
            return " ".join(heard.text.split()), language or heard.language or ""

    def _language_of(self, text: str) -> str:
        """Servers seldom say which language they chose. Empty if the script does not tell."""
        chinese = "zh" in self._languages and bool(_CHINESE.match(text))
        fitting = [code for code in self._languages if (code == "zh") == chinese]
        return fitting[0] if len(fitting) == 1 else ""
