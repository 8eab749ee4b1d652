"""Compares and classifies transcripts by their words, ignoring case and punctuation."""

import re
from difflib import SequenceMatcher

_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+(?:['’.,:][^\W\u3400-\u9fff]+)*")
_CRY = r"m+|u+h+|h+m+|u+m+|w?a+h+|o+[hw]+|(h[aeu]h?)+|ugh|pf+t|ahem|achoo|coughs?|[哦噢啊呃哼咳哇]"
_EXCLAMATION = re.compile(rf"(({_CRY}) )+")
_BACKCHANNEL = re.compile(rf"(({_CRY}|m+h+m+|aha|yeah|yep|right|ok|okay|i see|[嗯对好的]) )+")
_GO_ON = re.compile(
    r"((yes|yeah|yep|sure|ok|okay|please( do)?|go (on|ahead)|carry on|keep going|continue"
    r"|好( 的| 啊)?|是( 的)?|要|可 以|请|继 续( 说)?|接 着 说|吧) )+"
)
_STOP = re.compile(
    r"((ok|okay|no|please|好 了|请) )*"
    r"((stop( it| talking)?|be quiet|quiet|shut up|(that's )?enough|never ?mind|cancel"
    r"|停( 下| 止)?|别 说|不 要 说|安 静|闭 嘴|算 了|够 了) )+((please|thanks|thank you|了|吧) )*"
)


def words(text: str) -> list[str]:
    """The words in lower case. Each Chinese character counts as a word."""
    return _WORD.findall(text.casefold())


def are_same(first: str, second: str) -> bool:
    return words(first) == words(second)


def without_last_word(text: str) -> str:
    starts = [word.start() for word in _WORD.finditer(text)]
    return text[: starts[-1]].rstrip() if starts else ""


def is_exclamation(text: str) -> bool:
    """Whether it is only what Whisper writes for a cry, a laugh or a cough."""
    return _is_all(_EXCLAMATION, text)


def is_backchannel(text: str) -> bool:
    """Whether it is only a listener's "mm-hm", which asks the speaker to go on."""
    return _is_all(_BACKCHANNEL, text)


def is_go_on(text: str) -> bool:
    """Whether the text accepts an offer to go on with a reply."""
    return _is_all(_GO_ON, text)


def is_stop(text: str) -> bool:
    return _is_all(_STOP, text)


def without_leading(phrase: str, text: str, *, expected: bool) -> str:
    """`text` less the words at its start that sound like `phrase`, however they are spelt.

    If the phrase is `expected`, as after the wake word fired, a looser likeness is enough.
    """
    wanted = "".join(words(phrase))
    ends = [word.end() for word in _WORD.finditer(text)][: len(words(phrase)) + 2]
    likeness = {
        end: SequenceMatcher(None, wanted, "".join(words(text[:end]))).ratio() for end in ends
    }
    best = max(likeness, key=likeness.__getitem__, default=0)
    alike = likeness.get(best, 0) > (0.55 if expected else 0.85)
    return re.sub(r"^\W+", "", text[best:]) if alike else text


def _is_all(pattern: re.Pattern[str], text: str) -> bool:
    said = words(text)
    return len(said) <= 8 and bool(pattern.fullmatch("".join(f"{word} " for word in said)))
