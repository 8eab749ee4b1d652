"""Normalised words, and the chunks of them that are synthesised together."""

from collections.abc import Sequence
from dataclasses import dataclass

from voiced.tts.languages import UNSPACED

FULL_STOPS = frozenset(".!?")
SHORTEST_SIZE = 5  # in letters and spaces: a shorter chunk is over before the next is ready


@dataclass(frozen=True, slots=True)
class Word:
    """A word as it is read, such as "five dollars" for "$5". Without text it is only a mark."""

    text: str
    end: int  # where it ends in the reply's raw text
    language: str
    mark: str = ""  # the pause after it: a comma or one of FULL_STOPS

    @property
    def size(self) -> int:
        """Its length in letters; an ideograph takes as long to say as four."""
        return 4 * len(self.text) if self.language in UNSPACED else len(self.text) + 1


@dataclass(frozen=True, slots=True)
class Chunk:
    """Words of one language to synthesise together, with the words around them as context."""

    words: Sequence[Word]
    before: Sequence[Word] = ()
    after: Sequence[Word] = ()
    pause_s: float = 0.0
    open_ended: bool = False  # the next chunk is expected to follow without a pause
    before_vowel: bool = False  # the next word has not come whole, but begins with a vowel

    @property
    def text(self) -> str:
        return as_text(self.words)

    @property
    def language(self) -> str:
        return self.words[0].language

    @property
    def mark(self) -> str:
        return self.words[-1].mark

    @property
    def continues_phrase(self) -> bool:
        """Whether it follows the chunk before it without a pause."""
        return bool(self.before and not self.before[-1].mark and self.words[0].text)


def size(words: Sequence[Word]) -> int:
    return sum(word.size for word in words)


def is_short_start(words: Sequence[Word]) -> bool:
    """Whether a sentence's words so far are a single short one, such as "The" or "I"."""
    return len(words) == 1 and size(words) < SHORTEST_SIZE


def as_text(words: Sequence[Word]) -> str:
    """The words with their marks, and with spaces where their language has them."""
    return "".join(
        word.text + word.mark + ("" if word.language in UNSPACED and not word.mark else " ")
        for word in words
    ).strip()
