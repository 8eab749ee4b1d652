"""Turns a transcript into the text to type."""

import re

import regex

from voiced.desktop.dictation import commands
from voiced.desktop.dictation.commands import PAUSES
from voiced.text import printable

_SENTENCE_ENDS = tuple(".?!")
# Not "UM", "uh-huh" or "uh oh". Other languages keep theirs: "um" is a word in German.
_FILLERS = {
    "en": re.compile(r"(?<![\w'’-])(?<!\d )(?:[Uu](?:m+|h+m*)|[Ee]rm+)(?![\w'’-]| oh| huh)"),
    "zh": re.compile("呃+(?!逆)|嗯+(?=[,，…]|\\.\\.\\.)"),
}
# Whisper capitalises these only because it took a spoken comma for the end of a sentence.
_NEVER_A_NAME = re.compile(
    r"(?:The|And|But|Or|So|If|It|We|You|He|She|They|This|That|How|What|When|Which|Then|Please)\b"
)
_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\u3000-\u303f\uff00-\uffef\u30fc]"
)
_CLOSING = regex.compile(rf"[{PAUSES}%\n\p{{Pe}}\p{{Pf}}]")
_OPENING = regex.compile(r"[\n\p{Ps}\p{Pi}]")


def written(transcript: str, language: str | None) -> str:
    """Without fillers, and with commands carried out. Only a command makes a line break."""
    text = " ".join(printable(" ".join(transcript.split())).split())
    text = text.encode(errors="replace").decode()
    return _with_commands(_without_fillers(text, language))


def separator(earlier: str, later: str) -> str:
    """A space, where one belongs between two texts."""
    if not (earlier and later) or _OPENING.match(earlier[-1]) or _CLOSING.match(later[0]):
        return ""
    # Whisper often ends Chinese with Latin punctuation.
    last_letter = earlier.rstrip(',.;:!?…"”')[-1:]
    if _UNSPACED.match(earlier[-1]) or (_UNSPACED.match(last_letter) and _UNSPACED.match(later[0])):
        return ""
    return " "


def _without_fillers(text: str, language: str | None) -> str:
    fillers = _FILLERS.get(language or "")
    while fillers and (filler := fillers.search(text)):
        before = text[: filler.start()].rstrip()
        after = text[filler.end() :]
        rest = after.lstrip(f"{PAUSES} ")
        if not before or before.endswith(_SENTENCE_ENDS):
            rest = _capitalised(rest)
        elif ending := re.match(r"[.?!。？！](?!\.)", after):
            before = before.rstrip(",，") + ending[0]
        elif after.startswith(",") and "," in before[-1] and len(before.split()) > 1:
            before = before[:-1]  # both commas were the filler's, unlike in "Well, um, no"
        text = before + separator(before, rest) + rest
    return text


def _with_commands(text: str) -> str:
    result = ""
    position = 0
    for command in commands.COMMAND.finditer(text):
        before = text[position : command.start()]
        mark = commands.meaning(before, command[0], text[command.end() :])
        if mark is None:
            continue
        # Whisper's own punctuation gives way, but a sentence that ends a line keeps its end.
        before = before.rstrip(",，、 " if mark.isspace() else f"{PAUSES} ")
        result = _continued(result, before) + mark
        position = command.end()
    return _continued(result, text[position:])


def _continued(text: str, more: str) -> str:
    """`text` is empty, or ends in a command's mark."""
    if not text:
        return more
    more = more.lstrip(f"{PAUSES} ")
    if text.endswith((*_SENTENCE_ENDS, "\n")):
        more = _capitalised(more)
    elif _NEVER_A_NAME.match(more):
        more = more[0].lower() + more[1:]
    return text + separator(text, more) + more


def _capitalised(text: str) -> str:
    """A word such as "iPhone" stays as it is."""
    return text[:1].upper() + text[1:] if text.partition(" ")[0].islower() else text
