"""What a turn is to answer, and how."""

from dataclasses import dataclass
from typing import Literal

# An announcement is text that voiced is asked to say, not to answer.
Source = Literal["speech", "text", "timer", "announcement"]
QUESTIONS: tuple[Source, ...] = ("speech", "text")


@dataclass(frozen=True)
class TurnOptions:
    profile: str | None = None
    attachment: str = ""  # text that the question is about
    images: tuple[bytes, ...] = ()  # JPEG
    silent: bool = False
    no_cache: bool = False
    dictate: bool = False  # type the text into the focused window instead of answering


DEFAULT_OPTIONS = TurnOptions()


@dataclass(frozen=True)
class Request:
    source: Source
    text: str
    language: str | None = None  # None if it is not known
    options: TurnOptions = DEFAULT_OPTIONS
    was_cut_in_on: bool = False  # a pause in it was taken for its end
    is_foreign: bool = False  # spoken in none of the set languages, so the text is nonsense

    @property
    def is_question(self) -> bool:
        return self.source in QUESTIONS

    @property
    def has_attachment(self) -> bool:
        return bool(self.options.attachment or self.options.images)
