"""Turns a reply's text into the words that a person reading it aloud would say."""

from collections.abc import Mapping, Sequence

from voiced.speak.languages import language_of
from voiced.speak.scanner import Pattern, Scanner, Undecided
from voiced.speak.words import Word

_PART = Pattern(r"(?P<word>\w{1,60}+(?:['’.-]\w{1,60}+){0,5}+)|(?P<mark>[,.!?])|(?s:.)")


class Script:
    def __init__(self, languages: Sequence[str], pronounce: Mapping[str, str]) -> None:
        self.scanner = Scanner()
        self._languages = languages

    def next_word(self) -> Word | None:
        try:
            while found := self.scanner.peek(_PART):
                self.scanner.advance(len(found[0]))
                if found.lastgroup:
                    text = found["word"] or ""
                    language = language_of(text, self._languages) or self._languages[0]
                    return Word(text, self.scanner.position, language, found["mark"] or "")
        except Undecided:
            pass
        return None
