"""Keeps Whisper's tokens beside the text, for use as the next pass's prompt and draft.

The text cannot stand in for them: it may have been converted to Simplified Chinese, and encoding
a text again need not give the tokens that the decoder chose.
"""

import asyncio
from dataclasses import dataclass, field, replace

from voiced.pcm import Samples
from voiced.stt.base import STTHints, STTStream, Transcription


@dataclass(frozen=True)
class WhisperTranscription(Transcription):
    tokens: tuple[int, ...] = ()


@dataclass(frozen=True)
class WhisperHints(STTHints):
    progress: list[int] = field(default_factory=list)  # the pass adds its tokens as it goes


def tokens_of(transcription: Transcription) -> tuple[int, ...]:
    return transcription.tokens if isinstance(transcription, WhisperTranscription) else ()


class WhisperStream(STTStream):
    async def _run_pass(self, samples: Samples, *, interim: bool) -> Transcription:
        """A stopped pass leaves a draft too: a slow model may finish none until the last."""
        hints = WhisperHints(self._settled, self._draft, interim)
        try:
            return await self._stt.transcribe(samples, hints)
        except asyncio.CancelledError:
            if len(hints.progress) > len(tokens_of(self._draft)):
                self._draft = _with_tokens(self._draft, tuple(hints.progress))
            raise

    def _join(self, first: Transcription, second: Transcription) -> Transcription:
        return _with_tokens(super()._join(first, second), tokens_of(first) + tokens_of(second))

    def _without_full_stop(self, segment: Transcription) -> Transcription:
        return _with_tokens(super()._without_full_stop(segment), tokens_of(segment)[:-1])

    def _draft_after(self, segment: Transcription, draft: Transcription) -> Transcription:
        return WhisperTranscription(tokens=tokens_of(draft)[len(tokens_of(segment)) :])


def _with_tokens(transcription: Transcription, tokens: tuple[int, ...]) -> WhisperTranscription:
    return replace(WhisperTranscription(**vars(transcription)), tokens=tokens)
