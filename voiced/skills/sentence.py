"""A request's text, in the forms that skills read."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

from voiced.skills.patterns import patterns
from voiced.skills.topics import Topic
from voiced.skills.wording import Language, language_file
from voiced.text import printable

MAX_CHARACTERS = 1000  # of a sentence that a skill reads

_HAN = re.compile(r"[\u4e00-\u9fff]")
_PUNCTUATION = re.compile(r"(?:(?!(?<![a-z.])\.\d|(?<=\d)[/:]\d)[\W_])+")
_SAID_TWICE = re.compile(r"^(.{2,}?)(?: \1)+$")


@dataclass(frozen=True)
class Sentence:
    text: str  # as it was said or typed
    follows_chat: bool = False  # the language model has just answered, as in mid-recipe
    follows_topic: Topic | None = None  # that of the last turn, if voiced answered it itself

    @cached_property
    def language(self) -> Language:
        return "zh" if _HAN.search(self.text) else "en"

    @cached_property
    def verbatim(self) -> str:
        """On one line, with straight apostrophes and no control characters."""
        return " ".join(printable(self.text).replace("’", "'").split())

    @cached_property
    def plain(self) -> str:
        """In lower case, without politeness, apostrophes or punctuation; Mandarin has no spaces.

        Only the marks of "1.5", "3/4" and "7:30" stay.
        """
        text = unicodedata.normalize("NFKC", self.text.replace("½", " 1/2")).lower()
        text = _PUNCTUATION.sub(" ", re.sub("['’]", "", text)).strip()
        space = language_file(self.language, "common")["space"]
        text = _SAID_TWICE.sub(r"\1", text).replace(" ", space)
        return patterns(self.language, "common")["politeness"].sub("", text)
