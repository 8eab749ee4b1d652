"""Phonemises a chunk together with the words around it, and finds its word boundaries."""

import locale
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import partial
from itertools import accumulate

import numpy as np
from piper_tts import PiperConfig, PiperVoice
from piper_tts.config import PhonemeType

from voiced.tts.words import FULL_STOPS, Chunk, Word, as_text

# Stands in for words that have not come yet. An h colours the sound before it least.
_FILLERS = {"en": "here", "zh": "还有"}
_FILLER = "hier"
# Before an h, a k or a d, "the" is heard as "they" or "that"; before an h or an s, "a" as "the".
_FILLERS_AFTER = {"the": "bus", "a": "bus", "to": "be"}
_FILLER_WITH_VOWEL = "end"


@dataclass(frozen=True, slots=True)
class Phonemes:
    symbols: list[str]
    bounds: list[int]  # where the chunk starts, then where each of its words ends


def espeak_phonemizer(espeak_voice: str) -> Callable[[str], list[str]]:
    """By way of Piper, which bundles espeak-ng and holds the lock on its global state."""
    config = PiperConfig(0, 1, 0, espeak_voice, {}, PhonemeType.ESPEAK)
    voice = PiperVoice(None, config)
    start_phonemizer(voice)
    return partial(symbols_of, voice)


def start_phonemizer(voice: PiperVoice) -> None:
    """espeak-ng sets the whole process's locale when it starts, so this sets it back."""
    before = locale.setlocale(locale.LC_CTYPE)
    voice.phonemize("1")
    locale.setlocale(locale.LC_CTYPE, before)


def symbols_of(voice: PiperVoice, text: str) -> list[str]:
    """The phonemes of all the text's sentences, with a space between each two."""
    symbols = [symbol for part in voice.phonemize(text) for symbol in (*part, " ")]
    while symbols and symbols[-1] == " ":
        symbols.pop()
    return symbols


def in_context(chunk: Chunk, phonemize: Callable[[str], list[str]]) -> Phonemes:
    words = [*chunk.before, *chunk.words, *chunk.after]
    if words[-1].mark not in FULL_STOPS and len(chunk.after) < 2:
        words.append(Word(_filler(chunk, words), 0, chunk.language))
    symbols = phonemize(as_text(words))
    ends = _ends([phonemize(as_text([word])) for word in words], symbols)
    first = len(chunk.before)
    return Phonemes(symbols, [0, *ends][first : first + len(chunk.words) + 1])


def _filler(chunk: Chunk, words: Sequence[Word]) -> str:
    if chunk.before_vowel:
        return _FILLER_WITH_VOWEL
    if chunk.language == "en" and (filler := _FILLERS_AFTER.get(as_text(words).lower())):
        return filler
    return _FILLERS.get(words[-1].language, _FILLER)


def _ends(words: Sequence[list[str]], together: list[str]) -> list[int]:
    """Where each word ends in the sentence's phonemes, which differ from the words' own."""
    apart = [symbol for word in words for symbol in (*word, " ")]
    blocks = SequenceMatcher(None, apart, together, autojunk=False).get_matching_blocks()
    known = {0: 0}
    for here, there, length in blocks:
        known |= {here + step: there + step for step in range(length + 1)}
    gaps = [end - 1 for end in accumulate(len(word) + 1 for word in words)]
    ends = np.interp(gaps, list(known), list(known.values()))
    return [*(round(end) for end in ends[:-1]), len(together)]
