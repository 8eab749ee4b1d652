"""Splits audio at word boundaries, so that an interrupted reply knows how much was heard."""

from collections.abc import Iterable, Sequence

import numpy as np

from voiced.pcm import Samples, Sound
from voiced.tts.words import Word, size


def split_at_words(
    samples: Samples, sample_rate: int, words: Sequence[Word], ends: Iterable[int]
) -> list[Sound]:
    """One sound for each word that ends in the samples, and one for the start of the next."""
    sounds = []
    start = text_end = 0
    for word, end in zip(words, ends, strict=True):
        if end > len(samples):
            break
        text_end = word.end
        if end > start:
            sounds.append(Sound(samples[start:end], sample_rate, text_end))
            start = end
    if start < len(samples):
        sounds.append(Sound(samples[start:], sample_rate, text_end))
    return sounds


def split_by_word_size(samples: Samples, sample_rate: int, words: Sequence[Word]) -> list[Sound]:
    """Estimates the boundaries from the words' lengths, for an engine that reports none."""
    ends = np.cumsum([word.size for word in words]) * len(samples) // size(words)
    return split_at_words(samples, sample_rate, words, ends)
