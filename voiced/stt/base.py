"""What the conversation needs from a speech recogniser."""

from dataclasses import dataclass
from typing import Protocol

from voiced.pcm import Samples


@dataclass(frozen=True)
class Recognition:
    text: str = ""  # empty if there were no words
    language: str = ""
    tokens: tuple[int, ...] = ()
    confidence: float = 0.0  # mean log-probability of the tokens
    going_on: float | None = None  # log-probability of a comma or more words after the last word
    sure_of_last_word: bool = False
    doubtful: bool = False  # a hurried pass failed, and an unhurried one may not


NOTHING = Recognition()


class Commands(Protocol):
    """Fixed phrases, which are likelier to be said than Whisper believes."""

    vocabulary: list[str]

    def match(self, text: str) -> object | None: ...


class Recogniser(Protocol):
    nimble: bool  # quick, and stops when cancelled, so it can be asked at every tiny pause

    async def recognise(
        self, samples: Samples, before: Recognition, draft: Recognition, *, hurried: bool
    ) -> Recognition:
        """The words in up to 30 seconds that follow `before`. A good `draft` makes it quicker."""
