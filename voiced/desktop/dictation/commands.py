"""Spoken punctuation, and how to tell it from the same words in their ordinary sense.

Whisper writes a command as words, and may or may not put punctuation of its own around it. So the
neighbouring words decide. In doubt they stay words, which are easier to correct than to miss.
"""

import re

from voiced.text import any_of

PAUSES = ",.;:!?…，。；：！？、"

_ENGLISH = {
    "comma": ",",
    "full stop": ".",
    "period": ".",
    "question mark": "?",
    "exclamation mark": "!",
    "exclamation point": "!",
    "colon": ":",
    "semicolon": ";",
    "semi colon": ";",
    "new line": "\n",
    "newline": "\n",
    "new paragraph": "\n\n",
}
_MANDARIN = {
    "逗号": "，",
    "句号": "。",
    "问号": "？",
    "感叹号": "！",
    "惊叹号": "！",
    "叹号": "！",
    "冒号": "：",
    "分号": "；",
    "顿号": "、",
    "换行": "\n",
    "另起一行": "\n",
    "新段落": "\n\n",
    "另起一段": "\n\n",
}
_ENGLISH_PHRASE = "|".join(phrase.replace(" ", "[ -]") for phrase in _ENGLISH)
COMMAND = re.compile(
    rf"(?<![\w'’\"“‘-])(?:{_ENGLISH_PHRASE})(?![\w'’\"”-])|{any_of(_MANDARIN)}", re.IGNORECASE
)


def _words(words: str) -> frozenset[str]:
    return frozenset(words.split())


# These are everyday nouns, so a determiner some words earlier may still belong to them.
_EVERYDAY = ("period", "colon", "new line", "newline", "new paragraph")
_DETERMINERS = _words(
    "a an the this that these those my your his her its our their whose each every any some no "
    "another one two three which what"
)
_BEFORE_A_NOUN = _words(
    "of per by with without between word words say says said called type typed add insert use "
    "big huge little small single double extra missing stray first second third fourth last next "
    "final same whole brand complete entire entirely completely long short oxford serial inverted "
    "decimal trailing trial grace time waiting notice free rest transition sigmoid irritable"
)
_AFTER_A_NOUN = _words(
    "of is was are were has had means goes key keys character characters separated delimited "
    "splice splices"
)
_ENDS_A_CLAUSE = _words(
    "it me you him us them all now then today tomorrow yesterday tonight here there soon again too"
)

_MANDARIN_BEFORE = re.compile("(?:[个的用加打画划写少缺些种和或与把]|[画划加打]上了?|不要|自动)$")
_MANDARIN_AFTER = re.compile("的|是|[符键码称召]|和|或|[前后][面边]|之[前后间]|表示|[分隔][隔开]")
# With these, the command's first or last character belongs to another word, as in 部分号码.
_MANDARIN_OVERLAP = re.compile(
    "[访询疑顾]问号|[部区划十]分号|[假感]冒号|[这那一]句号|[华整停]顿号|[更交转替切调]换行"
    "|换行[业李程动为政驶]|[更最全创]新段落"
)


def meaning(before: str, phrase: str, after: str) -> str | None:
    """The mark that a match of COMMAND stands for; None if it is meant as words.

    `before` is the text since the previous command.
    """
    if phrase in _MANDARIN:
        return _MANDARIN[phrase] if _is_mandarin_command(before, phrase, after) else None
    phrase = phrase.lower().replace("-", " ")
    return _ENGLISH.get(phrase) if _is_english_command(before, phrase, after) else None


def _is_mandarin_command(before: str, phrase: str, after: str) -> bool:
    return not (
        _MANDARIN_BEFORE.search(before)
        or _MANDARIN_AFTER.match(after)
        or _MANDARIN_OVERLAP.search(before[-1:] + phrase + after[:1])
    )


def _is_english_command(before: str, phrase: str, after: str) -> bool:
    earlier = re.split(f"[{PAUSES}]", before)[-1].lower().split()
    later = [] if COMMAND.match(after.lstrip()) else re.split(f"[{PAUSES}]", after)[0].split()
    if later and later[0] in _AFTER_A_NOUN:
        return False
    if earlier and _leads_to_a_noun(earlier[-1]):
        return False
    if phrase not in _EVERYDAY:
        return True
    if earlier and earlier[-1] in _ENDS_A_CLAUSE and not later:
        return True
    if _DETERMINERS.intersection(earlier[-3:]):
        return False
    if not later or later[0] == "I":
        return not (phrase == "period" and earlier and _is_an_era(earlier[-1]))
    # In "period drama" or "new line managers", it describes the next word.
    if phrase == "period":
        return later[0].istitle() and not earlier
    if phrase == "colon":
        return not earlier and bool(before) and not later[0].startswith("cancer")
    return bool(earlier) or before.rstrip().endswith(",") or later[0].lower() in _DETERMINERS


def _leads_to_a_noun(word: str) -> bool:
    return word in _DETERMINERS or word in _BEFORE_A_NOUN or word.endswith(("'s", "’s"))


def _is_an_era(word: str) -> bool:
    return word.endswith(("ic", "ian", "ous", "al", "ary"))
