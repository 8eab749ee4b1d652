"""The form of a sentence that the patterns of the exact answers meet."""

import re
import unicodedata
from functools import lru_cache

from voiced.skills.numbers import NUMBER_WORD, compiled
from voiced.skills.patterns import patterns
from voiced.skills.sentence import Sentence

MAX_CHARACTERS = 300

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


@lru_cache(16)  # each reader asks for it
def question_in(sentence: Sentence) -> str:
    """Like `Sentence.plain`, but symbols stay, and a comma between numbers becomes ";".

    It is empty if the sentence is too long.
    """
    if len(sentence.text) > MAX_CHARACTERS:
        return ""
    # Normalising alone would make 52 of 5², 11⁄2 of 1½, and one number of 100，200.
    text = re.sub("[⁻⁰¹²³⁴-⁹]+", r"^\g<0>", sentence.text.replace("，", "、"))
    text = re.sub(
        r"(?<![A-Za-z])([MG])b(?![A-Za-z])", r"\1bit", text
    )  # lower case would make bytes of them
    text = unicodedata.normalize("NFKC", re.sub("[¼-¾⅐-⅞₀-₉①-⒛]", r" \g<0>", text)).lower()
    for pattern, replacement in _CLEANING:
        text = pattern.sub(replacement, text)
    return patterns(sentence.language, "answers").rewrite("politeness", text.strip())
