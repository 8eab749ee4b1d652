"""What is read alike in every language: Markdown, punctuation and plain words."""

import unicodedata
from functools import cache

import regex

from voiced.tts.normalize.rules import LETTER, LINE_START, UNSPACED_LETTER, Rule, table
from voiced.tts.normalize.scanner import Match, Pattern

_ADDRESS_END = rf"(?=[.,;:!?)>*_`'\x22]{{0,4}}(?:\s|\Z)|[\]，。！？；、）]|{UNSPACED_LETTER})"

# What is left out, however long: how it opens, and how it closes.
HIDDEN = Pattern(
    # Reasoning comes first. Later on, or as the first word of a sentence, the tag is only named.
    r"(?<=\A\s{0,8})<(?P<thought>(?i:think|thinking|thought|reasoning))>"
    r"(?=[^ ,]|[ ,]{1,8}+[^a-z\p{Han}])"
    rf"|(?P<fence>`{{3,12}}|{LINE_START}~{{3,12}})"
    r"|(?P<target>\]\()"
    r"|(?P<comment><!--)"
    r"|(?P<address>(?i:(?:https?|ftp|file)://|www\.))"
)
_CLOSINGS = {
    "thought": "(?i:</{}>)",
    "fence": "{}",
    "target": r"\)|(?=\n)",
    "comment": "-->",
    "address": _ADDRESS_END,
}
FIRST_ROW = Pattern(rf"{LINE_START}\|")
FURTHER_ROW = Pattern(r"(?<=\|[ \t\r]{0,8}\n[ \t]{0,8})\|")
LINE_END = Pattern(r"(?=\n)")
SPACE = Pattern(r"[ \t\r]")
ANYTHING = Pattern(r"(?s:.)")

_compiled = cache(Pattern)


def closing(opening: Match) -> Pattern:
    kind = str(opening.lastgroup)
    return _compiled(_CLOSINGS[kind].replace("{}", opening[kind].lower()))


_ITEM = r"(?:[-*+•]|[0-9]{1,3}[.)]) "

LAYOUT = [
    # A line that was only wrapped: it is long, or the next one goes on in lower case.
    Rule(rf"(?<=[^\n]{{40}})\n(?![ \t]{{0,8}}{_ITEM})(?=[ \t]{{0,8}}\w)|(?<!\n)\n(?=\p{{Ll}})"),
    Rule(r"\n", "."),
    Rule(rf"{LINE_START}(?:[-*+•] (?:\[[ xX]\])?|#{{1,6}} |>|={{2,80}})"),
    Rule(r"<br ?/?>", ","),
    Rule(r"</?[a-zA-Z][a-zA-Z0-9_-]{0,20}(?: [\w-]{1,20}=[^<>\n]{0,300})? ?/?>|<\|\w{1,30}\|>"),
    Rule(r"\[\^?[0-9]{1,3}\](?!\()|(?<!\w)!(?=\[)|\\[()\[\]]"),
    Rule(r"&#?[a-zA-Z0-9]{2,7};", lambda found: "&" if found[0] == "&amp;" else ""),
    Rule(r"(?<=\s)[:;]-?[()DP](?!\w)"),
]

_SYLLABLES = rf"{LETTER}(?:{LETTER}|\p{{M}}|[\u200c\u200d\u00ad]){{0,40}}+"
_JOINT = r"(?:[*`]{0,3}['’](?=\p{Ll})|['’@-]|\.(?=[\p{Ll}\d])|(?<=\d)[.,:](?=\d))"
_MARKS = {".": ".。…।؛", "!": "!！", "?": "?？؟", ",": ",;:()|—–，、；：（）،"}


def _word(found: Match) -> str:
    text = regex.sub(r"[*`\u00ad\ufe0f\u20e3]", "", found[0])
    return unicodedata.normalize("NFC", text).replace("’", "'")


WORDS = [
    Rule(UNSPACED_LETTER, lambda found: found[0]),
    Rule(r"[CF]#|C\+\+", lambda found: found[0].replace("#", " sharp")),
    # An initial, unless what follows looks like the start of a sentence.
    Rule(
        r"((?!I\. )\p{Lu}(?:\.\p{Lu}){0,5})\.(?=[ ,;:)])"
        r"(?! (?:The|This|That|These|There|They|Then|It|He|She|We|You|I|A|In|If|But|And|So"
        r"|What|How|However)[ ,'’])",
        lambda found: found[1],
    ),
    Rule(r"\p{Lu}(?:\.\p{Lu}){1,5}(?!\w)", lambda found: found[0]),
    Rule(rf"{_SYLLABLES}(?:{_JOINT}{_SYLLABLES}){{0,5}}+", _word),
    table({sign: mark for mark, signs in _MARKS.items() for sign in signs}),
    Rule(r"(?<=\s)-(?=\s)|--", ","),
]

# For languages without readings of their own.
ELSEWHERE = [
    Rule(r"[%&+=€$£°]", lambda found: found[0]),  # espeak-ng knows these in each
    Rule(r"(\p{Ll})\.(?= ?\p{L}\.)", lambda found: found[1]),
]
