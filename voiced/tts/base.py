"""What the narrator needs from a synthesiser."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import onnxruntime

from voiced.pcm import Samples, Sound
from voiced.tts.words import Chunk, Word, size

Piece = list[Sound]  # what one step of rendering gives, split at its words


@dataclass(frozen=True, slots=True)
class Seam:
    """Where a voice broke off in mid-sentence."""

    latent: Samples  # the frames that led up to it
    overlap: Samples  # how the sound went on, to fade from


@dataclass(slots=True)
class Take:
    """What lasts from chunk to chunk of one reply."""

    options: onnxruntime.RunOptions = field(default_factory=onnxruntime.RunOptions)
    seam: Seam | None = None

    def abandon(self) -> None:
        """Make the model give up at its next node. Safe from any thread."""
        self.options.log_severity_level = 4
        self.options.terminate = True


class Voice(Protocol):
    @property
    def joins(self) -> bool:
        """Whether a chunk may end in mid-clause without sounding like a full stop."""

    def render(self, chunk: Chunk, rate: float, take: Take) -> Iterator[Piece]:
        """The chunk, piece by piece. Every step blocks, briefly."""


def split_at_words(
    samples: Samples, rate: int, words: Sequence[Word], ends: Iterable[int]
) -> Piece:
    """One sound for each word that ends in the samples, and one for the start of the next."""
    sounds = []
    start = heard = 0
    for word, end in zip(words, ends, strict=True):
        if end > len(samples):
            break
        heard = word.end
        if end > start:
            sounds.append(Sound(samples[start:end], rate, heard))
            start = end
    if start < len(samples):
        sounds.append(Sound(samples[start:], rate, heard))
    return sounds


def spread(samples: Samples, rate: int, words: Sequence[Word]) -> Piece:
    """Splits at words whose places are not known, by their lengths."""
    ends = np.cumsum([word.size for word in words]) * len(samples) // size(words)
    return split_at_words(samples, rate, words, ends)
