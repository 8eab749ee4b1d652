"""The interface of a text-to-speech engine."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Self

import numpy as np

from voiced.errors import VoicedError
from voiced.pcm import RATE, Samples, Sound
from voiced.tts.alignment import split_by_word_size
from voiced.tts.words import FULL_STOPS, Chunk, Word


class TruncatedTextError(Exception):
    """Raised by a stream of tokens to say that its text was cut at a length limit."""


class TTS(ABC):
    """A text-to-speech engine. A subclass needs only `synthesize`."""

    # Whether it remembers the sound of a reply's first word.
    keeps_openings = False

    @abstractmethod
    def synthesize(self, text: str, language: str, rate: float) -> tuple[Samples, int]:
        """Returns mono float32 samples, from -1 to 1, and their sample rate.

        `text` is normalised, and is a clause or a sentence in one language. `language` is a code
        such as "en". `rate` is the speaking rate, where 1 is normal. The call may block: it runs
        on the TTS thread, one call at a time.
        """

    def stream(self) -> SynthesisStream:
        """Starts the synthesis of one reply. It must not block."""
        return _ClauseStream(self)


class SynthesisStream(ABC):
    """One reply's synthesis. It holds whatever an engine carries from chunk to chunk."""

    # Whether a chunk may end in mid-clause without sounding like the end of a sentence.
    joins_chunks = False

    @abstractmethod
    def synthesize(self, chunk: Chunk, rate: float) -> Iterator[list[Sound]]:
        """Yields the chunk's audio in pieces, each split at its words. Each step blocks briefly."""

    def flush(self) -> Samples:
        """Ends the phrase, and returns the audio that was kept to cross-fade into a next chunk."""
        return np.zeros(0, np.float32)

    def fork(self) -> Self | None:
        """A copy on which to try a predicted chunk, or None if the engine does not speculate."""
        return None

    def cancel(self) -> None:  # noqa: B027 (optional: not every engine can be stopped)
        """Stops a running step early, from any thread. The stream is not used again."""


class IncrementalTTS(TTS):
    """An engine with a stream of its own, from which `synthesize` is derived."""

    @abstractmethod
    def stream(self) -> SynthesisStream: ...

    def synthesize(self, text: str, language: str, rate: float) -> tuple[Samples, int]:
        mark = text[-1] if text[-1:] in FULL_STOPS else "."
        chunk = Chunk([Word(text.removesuffix(mark), len(text), language, mark)])
        sounds = [sound for piece in self.stream().synthesize(chunk, rate) for sound in piece]
        if not sounds:
            return np.zeros(0, np.float32), RATE
        return np.concatenate([sound.samples for sound in sounds]), sounds[0].rate


class _ClauseStream(SynthesisStream):
    """Calls `TTS.synthesize` once for each chunk."""

    def __init__(self, tts: TTS) -> None:
        self._tts = tts

    def synthesize(self, chunk: Chunk, rate: float) -> Iterator[list[Sound]]:
        samples, sample_rate = self._tts.synthesize(chunk.text, chunk.language, rate)
        samples = np.asarray(samples)
        if samples.ndim != 1 or samples.dtype.kind != "f" or sample_rate <= 0:
            raise VoicedError(
                f"{type(self._tts).__name__}.synthesize gave unusable audio; return a "
                "one-dimensional array of floats from -1 to 1, and its sample rate."
            )
        yield split_by_word_size(samples.astype(np.float32), sample_rate, chunk.words)
