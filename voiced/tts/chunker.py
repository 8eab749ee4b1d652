"""Groups words into chunks: a few to start with, then sentences."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from voiced.config.sections.speak import SpeakSettings
from voiced.tts.languages import UNSPACED
from voiced.tts.normalize.normalizer import TextNormalizer
from voiced.tts.words import FULL_STOPS, Chunk, Word, size

COMMA_S = 0.12
FULL_STOP_S = 0.3

# Sizes are in letters.
FIRST_SIZE = 36
LONGEST_SIZE = 240
_INTERJECTION_SIZE = 14
_SAFE_SIZE = 8  # lasts long enough to leave a word for the next chunk
_CONTEXT_WORDS = 2


class Chunker:
    def __init__(self, settings: SpeakSettings, languages: Sequence[str]) -> None:
        self.script = TextNormalizer([*languages, *settings.voices], settings.pronounce)
        self._settings, self._languages = settings, languages
        self._whole_first_sentence = settings.first_chunk == "sentence"
        self._waiting: list[Word] = []
        self._said: list[Word] = []  # the last words of the sentence under way
        self._started = False

    @property
    def waiting(self) -> list[Word]:
        """The words that are ready to be said, as far as one chunk and its context can reach."""
        room = LONGEST_SIZE + 2 * FIRST_SIZE - size(self._waiting)
        while room > 0 and (word := self.script.next_word()):
            room -= word.size if word.text else 0
            self._add(word)
        if self._waiting and self.script.scanner.finished:
            self._add(replace(self._waiting[-1], text="", mark="."))
        return self._waiting

    def cut(self, at_least: float = math.inf, at_most: float = LONGEST_SIZE) -> Chunk | None:
        """The next chunk. A sentence is left unfinished only for `at_least` letters or more."""
        words = self.waiting
        if self._whole_first_sentence and not self._started:
            count = _count(words, math.inf, LONGEST_SIZE)
        else:
            count = _count(words, at_least, min(at_most, LONGEST_SIZE), first=not self._started)
        return self._take(count) if count else None

    def split(self, text: str) -> Iterator[Chunk]:
        """The chunks of a finished text, for a voice that is never short of time."""
        self.script.scanner.feed(text)
        self.script.scanner.closed = True
        while chunk := self.cut(at_most=LONGEST_SIZE if self._started else FIRST_SIZE):
            yield chunk

    def guess(self, text: str, at_least: float) -> Chunk | None:
        """The first chunk of a reply that begins so, should a new word come next."""
        trial = Chunker(self._settings, self._languages)
        trial.script.scanner.feed(f"{text} x")
        return trial.cut(at_least, FIRST_SIZE)

    def _add(self, word: Word) -> None:
        if not word.text and self._waiting:
            last = self._waiting[-1]
            if last.mark not in FULL_STOPS:
                self._waiting[-1] = replace(last, mark=word.mark, end=word.end)
        elif word.text or (self._said and not self._said[-1].mark):
            self._waiting.append(word)  # a mark stands alone if its word has been said

    def _take(self, count: int) -> Chunk:
        words, self._waiting = self._waiting[:count], self._waiting[count:]
        language, mark = words[0].language, words[-1].mark
        sentence = [*self._said, *words]
        before = _neighbours(reversed(self._said), language)[::-1]
        after = [] if mark in FULL_STOPS else _neighbours(self._waiting, language)
        self._said = [] if mark in FULL_STOPS else sentence[-_INTERJECTION_SIZE:]
        self._started = True
        if not mark:
            return Chunk(words, before, after, open=bool(after) or not self._waiting)
        if not self.waiting and self.script.scanner.finished:
            return Chunk(words, before, after)
        long = mark in FULL_STOPS and size(sentence) > _INTERJECTION_SIZE
        return Chunk(words, before, after, FULL_STOP_S if long else COMMA_S)


def _neighbours(words: Iterable[Word], language: str) -> list[Word]:
    """The first few, as far as they are in this language and in one sentence."""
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
        if index and total > at_most + FIRST_SIZE * (word.language in UNSPACED and not clause):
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
