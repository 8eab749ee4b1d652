"""The regular expressions in a language file, and the form of a sentence that they meet."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache

from voiced.skills.numbers import AMOUNT, NUMBER_WORD, compiled
from voiced.skills.sentence import Sentence
from voiced.skills.wording import Language, language_file

MAX_CHARACTERS = 300

_TERM = re.compile(r"\{([a-z_]+)\}")
_CLEANING = compiled(
    (r"(?<=\d)['’] ?(?=\d)", " foot "),  # 5'11 must not become 511
    (r"['’‘\"“”「」\ufeff]", ""),
    (r"[−–]", "-"),
    (r"(?<![\d.,])\d{1,3}(?:,\d{3})+(?!,?\d)", lambda found: found[0].replace(",", "")),
    (r"(?<![a-z])([ap])\.m\b", r"\1m"),
    (r"(?<=[a-z])-(?=[a-z])|(?<=\d)-(?=[a-z]{2})", " "),
    (rf"(\d|%|{NUMBER_WORD})\s*[,、;]\s*(?=[-$£€]?(?:\d|{NUMBER_WORD}))", r"\1;;"),
    (r"[,、?。…]|(?<!;);(?!;)|\.(?!\d)|(?<!\d)[:!]|:(?!\d)|!+\W*$", " "),
    (";;", ";"),
    (r"\s+", " "),
    (r"(?<=[\u4e00-\u9fff]) | (?=[\u4e00-\u9fff])", ""),
)


class Patterns:
    """Under `[patterns]`, a name has one expression or several; `[rewrites]` has pairs.

    In both, `{name}` stands for an entry of `[terms]`.
    """

    def __init__(self, language: Language, part: str) -> None:
        data = language_file(language, part)
        self._terms = {"amount": AMOUNT, "number_word": NUMBER_WORD} | data.get("terms", {})
        self._patterns = {
            name: [self._compile(each) for each in ([given] if isinstance(given, str) else given)]
            for name, given in data.get("patterns", {}).items()
        }
        self._rewrites = {
            name: [(self._compile(pattern), replacement) for pattern, replacement in pairs]
            for name, pairs in data.get("rewrites", {}).items()
        }

    def fullmatch(self, name: str, text: str) -> re.Match[str] | None:
        return next(filter(None, (each.fullmatch(text) for each in self._patterns[name])), None)

    def search(self, name: str, text: str) -> re.Match[str] | None:
        return next(filter(None, (each.search(text) for each in self._patterns[name])), None)

    def without(self, name: str, text: str) -> str:
        return " ".join(self.sub(name, lambda _: "", text).split())

    def sub(self, name: str, replacement: Callable[[re.Match[str]], str], text: str) -> str:
        for pattern in self._patterns[name]:
            text = pattern.sub(replacement, text)
        return text

    def rewrite(self, name: str, text: str) -> str:
        for pattern, replacement in self._rewrites[name]:
            text = pattern.sub(replacement, text)
        return " ".join(text.split())

    def _compile(self, source: str) -> re.Pattern[str]:
        while _TERM.search(source):
            source = _TERM.sub(lambda found: f"(?:{self._terms[found[1]]})", source)
        return re.compile(source)


patterns = cache(Patterns)


@lru_cache(16)  # each reader asks for it
def question_in(sentence: Sentence) -> str:
    """Like `Sentence.plain`, but symbols stay, and a comma between numbers becomes ";".

    It is empty if the sentence is too long.
    """
    if len(sentence.text) > MAX_CHARACTERS:
        return ""
    # Normalising alone would make 52 of 5², 11⁄2 of 1½, and one number of 100，200.
    text = re.sub("[⁻⁰¹²³⁴-⁹]+", r"^\g<0>", sentence.text.replace("，", "、"))
    text = unicodedata.normalize("NFKC", re.sub("[¼-¾⅐-⅞₀-₉①-⒛]", r" \g<0>", text)).lower()
    for pattern, replacement in _CLEANING:
        text = pattern.sub(replacement, text)
    return patterns(sentence.language, "answers").rewrite("politeness", text.strip())
