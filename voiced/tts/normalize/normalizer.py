"""Normalises a streamed text into the words that a person reading it aloud would say."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from importlib import import_module
from typing import NamedTuple

import regex

from voiced.tts.languages import is_latin, language_of
from voiced.tts.normalize import hidden, latex, markup, signs
from voiced.tts.normalize.rules import LETTER, UNSPACED_LETTER, LanguageRules, Rule
from voiced.tts.normalize.scanner import Match, NeedMoreTextError, Pattern, Scanner
from voiced.tts.words import Word

_PACKAGES = {"en": "english", "zh": "mandarin"}  # imported on first use: their libraries are slow
_TABLE_LINES = 10  # with the heading and the rule under it
_LONGEST_LEAD = 6

_NEXT = Pattern(
    rf"(?P<space>[ \t\r])|(?P<ideograph>{UNSPACED_LETTER})|(?P<word>\p{{L}})|(?P<sign>(?s:.))"
)
_NUMBER = Pattern(r"(?:\p{Sc} ?|[A-Z]{1,2}\$)?\.?\d|\(\d{3}\)|[¼-¾⅐-⅞]")
_NUMBER_AND_IDEOGRAPH = Pattern(r"[-−<>≤≥≈]?\p{Sc}?\d[\d.,:/%°℃~-]{0,24}+[a-zA-Z]{0,3}+ ?(\p{Han})")
_IDEOGRAPH = [Rule(UNSPACED_LETTER, lambda found: found[0])]
_EMOJI = regex.compile(r"[\p{Extended_Pictographic}\p{Regional_Indicator}]")


@cache
def rules_for(language: str) -> LanguageRules:
    """Imports and compiles a language's rules, which is slow the first time."""
    package = import_module(f"voiced.tts.normalize.{_PACKAGES.get(language, 'other')}")
    own: LanguageRules = package.rules(language)
    words = own.vocabulary
    for_signs = [
        *markup.layout(words),
        *latex.commands(words),
        *own.signs,
        *signs.operators(words),
        *markup.PUNCTUATION,
        signs.remaining(words),
    ]
    for_words = [markup.address(words), *own.words, *markup.WORDS]
    return LanguageRules(words, [*own.numbers, *for_signs, *for_words], for_words, for_signs)


@cache
def _formula_rules(language: str) -> list[Rule]:
    return latex.formula(rules_for(language).vocabulary)


@lru_cache(4)
def _pronunciation(entries: tuple[tuple[str, str], ...]) -> Rule:
    """An entry in lower case matches any case; one with capitals matches only itself."""
    ordered = sorted(entries, key=lambda entry: -len(entry[0]))
    phrases = "|".join(
        f"((?{'i' if phrase.islower() else ''}:{regex.escape(signs.standard(phrase))}))"
        for phrase, _ in ordered
    )
    return Rule(
        rf"(?:{phrases})(?!(?<={LETTER}){LETTER})",
        lambda found: ordered[(found.lastindex or 0) - 1][1],
    )


class _Hidden(NamedTuple):
    kind: str
    start: int
    closing: Pattern


class TextNormalizer:
    """Takes tokens and gives words, each only once no further token could change its reading."""

    def __init__(self, languages: Sequence[str], pronounce: Mapping[str, str]) -> None:
        self._scanner = Scanner()
        self._languages = languages
        self._language = languages[0]  # of the last word
        self._prose_language = languages[0]  # in which numbers and signs are read
        self._lead = 0  # of another script over Latin letters, in the last few words
        self._user_rules = [_pronunciation(tuple(pronounce.items()))] if pronounce else []
        self._hidden: _Hidden | None = None
        self._never_closed: set[Pattern] = set()
        self._formula_until: Pattern | None = None
        self._table_lines = 0
        self._truncated = False
        self._has_spoken = False
        self._note = ""  # what was left out, to be said at the end

    @property
    def finished(self) -> bool:
        """Whether the text is closed, and all of it has been read."""
        return self._scanner.finished and not self._hidden and not self._note

    def feed(self, token: str) -> None:
        self._scanner.feed(signs.standard(token))

    def close(self, *, truncated: bool = False) -> None:
        self._scanner.close()
        self._truncated = truncated

    def next_word(self) -> Word | None:
        """The next word; None if more text is needed, or if there is no more."""
        try:
            while not self.finished:
                found = self._scanner.peek(_NEXT)
                if said := self._read(found) if found else self._read_end():
                    return self._word(said)
        except NeedMoreTextError:
            pass
        return None

    def _word(self, said: str) -> Word:
        mark = said[-1] if said[-1] in ",.!?" else ""
        text = said.removesuffix(mark)
        if text:
            self._has_spoken, self._note = True, ""
            self._language = language_of(text, self._languages) or self._prose_language
            self._follow(text)
        return Word(text, self._scanner.position, self._language, mark)

    def _follow(self, text: str) -> None:
        """A variable or a borrowed word in Latin letters does not change the prose's language."""
        if not is_latin(self._language):
            step = 2 if self._language == self._languages[0] else 1
            self._lead = min(self._lead + step, _LONGEST_LEAD)
        elif len(text) == 1 or self._formula_until:
            return
        else:
            self._lead = max(self._lead - 2, 0)
            if self._lead:
                return
        self._prose_language = self._language

    def _read(self, start: Match) -> str:
        """Consumes one match and returns its reading, or changes nothing and raises."""
        take = self._scanner.take
        if self._hidden:
            if take(self._hidden.closing):
                self._hidden = None
            else:
                take(hidden.CONTENT)
            return ""
        if start["sign"] and (said := self._read_delimiter()) is not None:
            return said
        for rule in [] if start["space"] else self._rules(start):
            if found := take(rule.pattern):
                return rule.read(found)
        take(_NEXT)
        if not self._has_spoken and not self._note and _EMOJI.match(start[0]):
            self._note = self._own.vocabulary.only_emoji
        return ""

    def _read_delimiter(self) -> str | None:
        """Enters or leaves a formula, or enters what is hidden. None if there is no delimiter."""
        take = self._scanner.take
        if self._formula_until:
            if not take(self._formula_until):
                return None
            self._formula_until = None
        elif opening := take(hidden.OPENING):
            return self._hide(str(opening.lastgroup), hidden.closing(opening))
        elif opening := take(latex.OPENING):
            self._formula_until = latex.closing(opening)
        elif take(hidden.FURTHER_ROW):
            return self._start_row(self._table_lines + 1)
        elif take(hidden.FIRST_ROW):
            return self._start_row(1)
        else:
            return None
        return ""

    def _hide(self, kind: str, closing: Pattern) -> str:
        if closing not in self._never_closed:
            self._hidden = _Hidden(kind, self._scanner.position, closing)
        if kind in hidden.CODE and not self._has_spoken:
            self._note = self._own.vocabulary.code_left_out
        return "." if kind in hidden.CODE else ""

    def _read_end(self) -> str:
        """Goes back to a stray opening, or says what was left out."""
        unclosed, self._hidden = self._hidden, None
        if unclosed and unclosed.kind in hidden.MAY_BE_STRAY and not self._truncated:
            self._never_closed.add(unclosed.closing)
            self._scanner.rewind(unclosed.start)
            return ""
        if unclosed and unclosed.kind in hidden.CODE:
            return self._own.vocabulary.code_left_out
        return self._note

    @property
    def _own(self) -> LanguageRules:
        return rules_for(self._prose_language)

    def _rules(self, start: Match) -> list[Rule]:
        """A number is read in the prose's language, or in that of an ideograph after it."""
        if start["ideograph"]:
            return self._user_rules + _IDEOGRAPH
        language = self._prose_language
        if start["sign"] and (found := self._scanner.peek(_NUMBER_AND_IDEOGRAPH)):
            language = language_of(found[1], self._languages) or language
        rules = rules_for(language)
        first = self._user_rules + (_formula_rules(language) if self._formula_until else [])
        if self._scanner.peek(_NUMBER):
            return first + rules.numbers
        return first + (rules.words if start["word"] else rules.signs)

    def _start_row(self, line: int) -> str:
        self._table_lines = line
        if line > _TABLE_LINES:
            self._hide("row", hidden.LINE_END)
        return self._own.vocabulary.and_so_on if line == _TABLE_LINES + 1 else ""
