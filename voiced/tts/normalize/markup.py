"""What is read alike in every language: Markdown, punctuation and plain words."""

import html
import unicodedata

import regex

from voiced.tts.normalize.hidden import HOST
from voiced.tts.normalize.rules import LETTER, LINE_START, Rule, Vocabulary, table
from voiced.tts.normalize.scanner import Match
from voiced.tts.normalize.signs import name

_ITEM = r"(?:[-*+•]|[0-9]{1,3}[.)]) "


def layout(vocabulary: Vocabulary) -> list[Rule]:
    def entity(found: Match) -> str:
        sign = html.unescape(found[0])
        is_spoken = regex.fullmatch(r"[&%\p{S}\p{N}]", sign)
        return name(sign, vocabulary) if is_spoken else ""

    return [
        # A line that was only wrapped: it is long, or the next one goes on in lower case.
        Rule(
            rf"\n(?:(?<=[^\n]{{40}}\n)(?![ \t]{{0,8}}{_ITEM})(?=[ \t]{{0,8}}\w)"
            r"|(?<!\n\n)(?=\p{Ll}))"
        ),
        Rule(r"\n", "."),
        Rule(
            rf"{LINE_START}(?:[-*+•] (?:\[[ xX]\])?|#{{1,6}} |>(?![=\d\p{{Sc}}])|={{2,80}}(?!\d))"
        ),
        Rule(r"<br ?/?>", ","),
        Rule(
            r"</?[a-zA-Z][a-zA-Z0-9_-]{0,20}(?: [\w-]{1,20}=[^<>\n]{0,300})? ?/?>|<\|\w{1,30}\|>"
            r"|<(?=https?:|!--)"
        ),
        # A citation, unlike an index or a list in code, follows a word or a full stop.
        Rule(r"(?<=\w\w ?|[\].,。] ?)(?<!\bis )\[\^?[1-9][0-9]{0,2}\](?![(`]| ?=)|(?<!\w)!(?=\[)"),
        Rule(r"&(?:#[0-9]{2,6}|#x[0-9a-fA-F]{2,5}|[a-zA-Z]{2,7}[0-9]{0,2});", entity),
        Rule(r"(?<=\s)[:;]-?[()DP](?!\w)"),
        Rule(r"(?<!\d ?)([-=+~#<>])\1{3,79}+(?! ?\d)|(?<=-)\+|\+(?=--)"),  # a drawn line
    ]


def address(vocabulary: Vocabulary) -> Rule:
    """The start of a web address. Its host is then read as a word, and its path left out."""
    return Rule(
        rf"(?i:(?:https?|ftp|file)://(?:www\.)?|www\.)(?=(?P<path>{HOST}+[/?#]\w)?)",
        lambda found: vocabulary.link if found["path"] else "",
    )


_SYLLABLES = rf"{LETTER}(?:{LETTER}|[\p{{M}}\u200c\u200d\u00ad]){{0,40}}+"
# What stands beside a digit is left to the rules for signs, since espeak-ng would drop it.
_JOINT = r"(?:[*`]{0,3}['’](?=\p{Ll})|(?<!\d)['’@-](?!\d)|(?<!\d)\.(?=\p{Ll}))"
_MARKS = {".": ".。…।؛", "!": "!！", "?": "?？؟", ",": ",;:()|—–，、；：（）،"}


def _word(found: Match) -> str:
    text = regex.sub(r"[*`\u00ad\ufe0f\u20e3]", "", found[0])
    return unicodedata.normalize("NFC", text).replace("’", "'")


WORDS = [
    Rule(r"\p{Greek}(?=\p{Latin})", lambda found: found[0]),  # a symbol, as in "πr"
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
]

PUNCTUATION = [
    table({sign: mark for mark, signs in _MARKS.items() for sign in signs}),
    Rule(r"(?<=\s)-(?=\s)|--", ","),
]
