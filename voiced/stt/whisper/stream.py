"""Keeps Whisper's tokens beside the text, for use as the next pass's prompt and draft.

The text cannot stand in for them: it may have been converted to Simplified Chinese, and encoding
a text again need not give the tokens that the decoder chose.
"""

from dataclasses import dataclass, replace

from voiced.stt.base import STTStream, Transcription


@dataclass(frozen=True)
class WhisperTranscription(Transcription):
    tokens: tuple[int, ...] = ()


def tokens_of(transcription: Transcription) -> tuple[int, ...]:
    return transcription.tokens if isinstance(transcription, WhisperTranscription) else ()


class WhisperStream(STTStream):
    def _join(self, first: Transcription, second: Transcription) -> Transcription:
        return _with_tokens(super()._join(first, second), tokens_of(first) + tokens_of(second))

    def _without_full_stop(self, segment: Transcription) -> Transcription:
        return _with_tokens(super()._without_full_stop(segment), tokens_of(segment)[:-1])

    def _draft_after(self, segment: Transcription, draft: Transcription) -> Transcription:
        return WhisperTranscription(tokens=tokens_of(draft)[len(tokens_of(segment)) :])


def _with_tokens(transcription: Transcription, tokens: tuple[int, ...]) -> WhisperTranscription:
    return replace(WhisperTranscription(**vars(transcription)), tokens=tokens)
