"""A sentence's word and character n-grams, as hashes."""

import zlib
from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from voiced.skills.classifier.cues import cues
from voiced.skills.classifier.normalise import language_of

Hashes = NDArray[np.uint32]

# A class of words counts as this many n-grams.
_CUE_WEIGHT = {"en": 4, "zh": 8}


def ngram_hashes(normalised: str) -> Hashes:
    ngrams = [*_ngrams(normalised.split())]
    if language := language_of(normalised):
        classes = cues(normalised, language)
        ngrams += [f"@{name} {copy}" for name in classes for copy in range(_CUE_WEIGHT[language])]
        ngrams += [f"@{first}+{second}" for first, second in combinations(classes, 2)]
    hashes = {zlib.crc32(ngram.encode()) for ngram in ngrams}
    return np.array(sorted(hashes), np.uint32)


def _ngrams(words: list[str]) -> Iterator[str]:
    marked = ["^", *words, "$"]
    yield from words
    for size in (2, 3):
        for start in range(len(marked) - size + 1):
            yield " ".join(marked[start : start + size])
    for word in words:
        spelt = f"<{word}>"
        for start in range(len(spelt) - 3):
            yield f"#{spelt[start : start + 4]}"
