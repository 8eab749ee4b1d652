"""What is left out however long it is: how it opens, and how it closes."""

from voiced.tts.normalize.rules import LINE_START, UNSPACED_LETTER, compiled
from voiced.tts.normalize.scanner import Match, Pattern

HOST = r"[a-zA-Z0-9.:@_-]{1,70}"
_ADDRESS_END = rf"(?=[.,;:!?)>*_`'\x22]{{0,4}}(?:\s|\Z)|[\]，。！？；、）]|{UNSPACED_LETTER})"
_CODE_LANGUAGE = r"[\w+#.-]{1,20}[ \t\r]{0,8}\n"

OPENING = Pattern(
    # Reasoning comes first. Later on, or as the first word of a sentence, the tag is only named.
    r"(?<=\A\s{0,8})<(?P<thought>(?i:think|thinking|thought|reasoning))>"
    r"(?=[^ ,]|[ ,]{1,8}+[^a-z\p{Han}])"
    rf"|(?P<code>`{{3,12}}+|{LINE_START}~{{3,12}}+)(?={_CODE_LANGUAGE})"
    rf"|(?P<fence>{LINE_START}(?:`{{3,12}}|~{{3,12}})|`{{3,12}}+(?=\r?\n))"
    r"|(?P<target>\]\()(?![-\d])"
    r"|(?P<comment><!--)"
    rf"|(?=[/?#])(?<=(?i:://|\bwww\.){HOST})(?P<path>.)"
)
_CLOSINGS = {
    "thought": "(?i:</{}>)",
    "code": "{}",
    "fence": "{}",
    "target": r"\)|(?=\n)",
    "comment": "-->",
    "path": _ADDRESS_END,
}
CODE = frozenset({"code", "fence"})
MAY_BE_STRAY = frozenset({"fence", "comment"})  # if it never closes, what follows it is prose

CONTENT = Pattern(r"[a-zA-Z0-9]{1,64}+|(?s:.)")  # no closing starts with a letter or a digit

FIRST_ROW = Pattern(rf"{LINE_START}\|(?![-\w]{{1,8}}\| ?=)")
FURTHER_ROW = Pattern(r"(?<=\|[ \t\r]{0,8}\n[ \t]{0,8})\|")
LINE_END = Pattern(r"(?=\n)")


def closing(opening: Match) -> Pattern:
    kind = str(opening.lastgroup)
    return compiled(_CLOSINGS[kind].replace("{}", opening[kind].lower()))
