"""Groups words into chunks: a few to start with, then sentences."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Literal

import regex

from voiced.config.sections.speak import SpeakSettings
from voiced.tts.languages import UNSPACED
from voiced.tts.normalize.normalizer import TextNormalizer
from voiced.tts.words import FULL_STOPS, SHORTEST_SIZE, Chunk, Word, size

COMMA_S = 0.12
FULL_STOP_S = 0.3

# Sizes are in letters.
FIRST_SIZE = 36
LONGEST_SIZE = 240
_INTERJECTION_SIZE = 14
_SAFE_SIZE = 8  # lasts long enough to leave a word for the next chunk
_WEAK_WORD_SIZE = 2.5  # "The" or "It" lasts only as long as this many letters
_A_SIZE = 1.25  # drawn out any longer, "A" is heard as "All"
_CONTEXT_WORDS = 2

# A word in capitals may be spelt out, and an h may be silent.
_SECOND_WORD = regex.compile(r"\W*\w+ (?!(?i:ho[nu]|heir))(?P<initial>[a-z]|[A-Z](?=[a-z]))")

# Where a text was cut, this may be the dot of "3.5", "e.g.", an initial or a list's number.
_AMBIGUOUS_DOT = regex.compile(r"(?:\d|(?<![\w'’])(?!I)[\p{Ll}\p{Lu}])\.\Z")


def split_text(text: str, settings: SpeakSettings, languages: Sequence[str]) -> Iterator[Chunk]:
    """The chunks of a finished text, as cut when synthesis keeps up. Loads no model."""
    chunker = Chunker(settings, languages)
    chunker.feed(text)
    chunker.close()
    at_most = FIRST_SIZE
    while chunk := chunker.cut(at_most=at_most):
        yield chunk
        at_most = LONGEST_SIZE


class Chunker:
    """Takes one reply's tokens, and gives its chunks."""

    def __init__(self, settings: SpeakSettings, languages: Sequence[str]) -> None:
        self._settings = settings
        self._languages = languages
        self._normalizer = TextNormalizer([*languages, *settings.voices], settings.pronounce)
        self._length = 0  # of the raw text
        self._recent_text = ""  # its last FIRST_SIZE characters
        self._truncated = False
        self._pending: list[Word] = []
        self._sentence: list[Word] = []  # the last words taken from the sentence under way
        self._taken = 0  # words

    def feed(self, token: str) -> None:
        self._normalizer.feed(token)
        self._length += len(token)
        self._recent_text = (self._recent_text + token)[-FIRST_SIZE:]

    def close(self, *, truncated: bool = False) -> None:
        """Ends the text. If it was truncated, its unfinished last sentence is dropped.

        That sentence is kept if a chunk has been cut from it, or if it is the only one.
        """
        self._normalizer.close(truncated=truncated)
        self._truncated = truncated

    def pending(self) -> list[Word]:
        """The words that are ready to be cut, as far as one chunk and its context can reach."""
        room = LONGEST_SIZE + 2 * FIRST_SIZE - size(self._pending)
        # A sentence of a truncated text is read to its end, to learn whether it has one.
        while room > 0 or (self._truncated and not self._whole_sentences()):
            word = self._normalizer.next_word()
            if word is None:
                break
            room -= word.size if word.text else 0
            self._add(word)
        if self._truncated and self._normalizer.finished:
            self._drop_unfinished_sentence()
        if self._pending and self._normalizer.finished:
            self._add(replace(self._pending[-1], text="", mark="."))
        return self._pending

    def cut(self, at_least: float = math.inf, at_most: float = LONGEST_SIZE) -> Chunk | None:
        """The next chunk. A sentence is left unfinished only for `at_least` letters or more."""
        words = self.pending()
        at_least = 0 if at_least <= self._short_start_size() else max(at_least, SHORTEST_SIZE)
        if self._settings.first_chunk == "sentence" and not self._taken:
            count = _count(words, math.inf, LONGEST_SIZE)
        else:
            count = _count(words, at_least, min(at_most, LONGEST_SIZE), first=not self._taken)
        return self._take(count) if count else None

    def predict(self, at_least: float) -> Chunk | None:
        """What the next chunk will be, if the next token starts a new word.

        Only for the reply's first phrase: later there is enough sound to wait for the token.
        """
        if not 0 < self._length < FIRST_SIZE:
            return None
        trial = Chunker(self._settings, self._languages)
        trial.feed(f"{self._recent_text} x")
        if 0 < self._taken <= len(trial.pending()):
            trial._take(self._taken)
        chunk = trial.cut(at_least, FIRST_SIZE)
        return chunk if chunk and (chunk.continues_phrase or not self._taken) else None

    def _short_start_size(self) -> float:
        """How many letters' time the reply's first word lasts; 0 if it cannot be said alone."""
        if self._taken or not self._pending:
            return 0
        word = self._pending[0]
        text = word.text.lower()
        if word.language != "en" or text == "an":  # alone, it is heard as "and"
            return 0
        if text == "a":  # before a vowel, it is the letter
            return _A_SIZE if self._second_word_start() == "consonant" else 0
        if text == "the":  # before a vowel, it is "thee"
            return _WEAK_WORD_SIZE if self._second_word_start() else 0
        return word.size if len(text) > 2 else _WEAK_WORD_SIZE

    def _second_word_start(self) -> Literal["vowel", "consonant"] | None:
        """None unless its first letters tell."""
        if not (start := _SECOND_WORD.match(self._recent_text)):
            return None
        return "vowel" if start["initial"].lower() in "aeiou" else "consonant"

    def _add(self, word: Word) -> None:
        if not word.text and self._pending:
            last = self._pending[-1]
            if last.mark not in FULL_STOPS:
                self._pending[-1] = replace(last, mark=word.mark, end=word.end)
        elif word.text or (self._sentence and not self._sentence[-1].mark):
            self._pending.append(word)  # a mark stands alone if its word has been taken

    def _whole_sentences(self) -> list[Word]:
        """The pending words of a truncated text, up to the last certain end of a sentence."""
        for index, word in reversed(list(enumerate(self._pending))):
            is_ambiguous = word.end == self._length and _AMBIGUOUS_DOT.search(self._recent_text)
            if word.mark in FULL_STOPS and not is_ambiguous:
                return self._pending[: index + 1]
        return []

    def _drop_unfinished_sentence(self) -> None:
        whole = self._whole_sentences()
        if whole or (self._taken and not self._sentence):
            self._pending = whole

    def _take(self, count: int) -> Chunk:
        words = self._pending[:count]
        self._pending = self._pending[count:]
        language = words[0].language
        mark = words[-1].mark
        sentence = [*self._sentence, *words]
        before = _neighbours(reversed(self._sentence), language)[::-1]
        after = [] if mark in FULL_STOPS else _neighbours(self._pending, language)
        self._sentence = [] if mark in FULL_STOPS else sentence[-_INTERJECTION_SIZE:]
        self._taken += count
        if not mark:
            is_lone_the = self._taken == 1 and not after and words[0].text.lower() == "the"
            return Chunk(
                words,
                before,
                after,
                open_ended=bool(after) or not self._pending,
                before_vowel=is_lone_the and self._second_word_start() == "vowel",
            )
        if not self.pending() and self._normalizer.finished:
            return Chunk(words, before, after)
        is_long_pause = mark in FULL_STOPS and size(sentence) > _INTERJECTION_SIZE
        return Chunk(words, before, after, FULL_STOP_S if is_long_pause else COMMA_S)


def _neighbours(words: Iterable[Word], language: str) -> list[Word]:
    """The first few words, as far as they are in this language and in one sentence."""
    found = []
    for word in islice(words, _CONTEXT_WORDS):
        if word.language != language or not word.text:
            break
        found.append(word)
        if word.mark in FULL_STOPS:
            break
    return found


def _count(words: list[Word], at_least: float, at_most: float, first: bool = False) -> int:
    """How many of the words make a chunk; 0 to wait for more."""
    total = clause = 0
    for index, word in enumerate(words):
        if word.language != words[0].language:
            return index
        total += word.size
        # Without spaces a cut may fall inside a word, so a little more is allowed to avoid one.
        allowance = FIRST_SIZE if word.language in UNSPACED and not clause else 0
        if index and total > at_most + allowance:
            return clause or index
        if word.mark in FULL_STOPS or not word.text or (word.mark and first):
            return index + 1
        if word.mark:
            clause = index + 1
    if not words or at_least == math.inf:
        return 0
    if clause:
        return clause
    # The last word serves better as context, and an ideograph's reading depends on the next.
    if words[0].language in UNSPACED or total - words[-1].size > max(at_least, _SAFE_SIZE):
        words = words[:-1]
    return len(words) if size(words) >= at_least else 0
