"""The speech-to-text interface, and streaming transcription on top of it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Protocol

from voiced.pcm import RATE, Samples
from voiced.stt.segments import LONGEST_SEGMENT_S, join_text, quietest_point

_UNSETTLED_S = 7  # a pass takes longer the more audio it covers, and the last one is waited for
_FULL_STOPS = ".。"


@dataclass(frozen=True)
class Transcription:
    """What an STT recognised. Only `text` is needed; the other fields improve turn taking."""

    text: str = ""  # without surrounding spaces; empty if there were no words
    language: str = ""  # a code such as "en"; empty if unknown
    confidence: float = 0.0  # mean log-probability of the text
    continuation: float | None = None  # log-probability that a comma or more words follow
    last_word_stable: bool = False  # a little more audio would not change the last word
    inconclusive: bool = False  # an interim pass gave up, and a final one may succeed
    is_foreign: bool = False  # clearly in none of the set languages, so the text is nonsense


EMPTY = Transcription()


@dataclass(frozen=True)
class STTHints:
    """Context for one pass, which an STT is free to ignore."""

    preceding: Transcription = EMPTY  # the part of the utterance before these samples
    draft: Transcription = EMPTY  # the previous pass over these samples, or over their start
    interim: bool = False  # a final pass can follow, so speed matters more than a sure result
    language: str = ""  # if it is known; it need not be among those configured


class Commands(Protocol):
    """Fixed phrases that are likelier to be said than a general model expects."""

    vocabulary: list[str]

    def match(self, text: str) -> object | None: ...


class STT(ABC):
    """A speech recogniser. One instance serves any number of sessions."""

    cancellable: bool = False
    """Whether passes are quick and stop when cancelled, so that one can start at every pause."""

    @abstractmethod
    async def transcribe(self, samples: Samples, hints: STTHints) -> Transcription:
        """Transcribe up to 30 seconds of 16 kHz audio."""

    def stream(self) -> STTStream:
        """Start transcribing one utterance."""
        return STTStream(self)

    def close(self) -> None:  # noqa: B027
        """Release threads and other resources."""


class STTStream:
    """Transcribes one utterance while it grows.

    The start of a long utterance is settled: transcribed for the last time, so that later passes
    cover only the rest. `samples` is always the whole utterance so far. Any call can be cancelled.
    """

    def __init__(self, stt: STT) -> None:
        self._stt = stt
        self._settled = EMPTY
        self._settled_samples = 0
        self._draft = EMPTY

    async def transcribe(self, samples: Samples, *, interim: bool) -> Transcription:
        await self._settle_all_but(LONGEST_SEGMENT_S, samples)
        last = await self._run_pass(samples[self._settled_samples :], interim=interim)
        if last.inconclusive:
            return last
        self._draft = last
        return self._join(self._settled, last)

    def needs_settling(self, length_s: float) -> bool:
        """Whether `settle` would speed up the passes over an utterance of this length."""
        return round(length_s * RATE) - self._settled_samples > _UNSETTLED_S * RATE

    async def settle(self, samples: Samples) -> None:
        """Settle all but the last few seconds."""
        await self._settle_all_but(_UNSETTLED_S, samples)

    async def _settle_all_but(self, seconds: float, samples: Samples) -> None:
        longest = int(seconds * RATE)
        while len(rest := samples[self._settled_samples :]) > longest:
            cut = quietest_point(rest[:longest])
            segment = await self._run_pass(rest[:cut], interim=False)
            if _has_false_full_stop(segment.text, self._draft.text):
                segment = self._without_full_stop(segment)
            self._draft = self._draft_after(segment, self._draft)
            self._settled = self._join(self._settled, segment)
            self._settled_samples += cut

    async def _run_pass(self, samples: Samples, *, interim: bool) -> Transcription:
        return await self._stt.transcribe(samples, STTHints(self._settled, self._draft, interim))

    # An STT whose transcriptions carry more than text overrides these three.

    def _join(self, first: Transcription, second: Transcription) -> Transcription:
        if not second.text:
            return first
        return replace(second, text=join_text(first.text, second.text))

    def _without_full_stop(self, segment: Transcription) -> Transcription:
        return replace(segment, text=segment.text.rstrip(_FULL_STOPS))

    def _draft_after(self, segment: Transcription, draft: Transcription) -> Transcription:
        """What is left of `draft` once its first segment is settled."""
        return EMPTY


def _has_false_full_stop(segment: str, draft: str) -> bool:
    """Models end any segment with a full stop. The draft saw past the cut, so it knows better."""
    bare = segment.rstrip(_FULL_STOPS)
    rest = draft.removeprefix(bare)
    return bare != segment and rest != draft and rest[:1] not in _FULL_STOPS
