"""Compares and classifies transcripts by their words, ignoring case and punctuation."""

import re
from difflib import SequenceMatcher

_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+(?:['’.,:][^\W\u3400-\u9fff]+)*")
_CRY = (
    r"m+|u+h+|h+m+|u+m+|w?a+h+|o+[hw]+|(wh)?oo+ps?|(h[aeu]h?)+|ugh|pf+t|ahem|achoo|coughs?"
    r"|[哦噢啊呃哼咳哇]"
)
_EXCLAMATION = re.compile(rf"(({_CRY}) )+")
_HUM = rf"{_CRY}|m+h+m+|aha|erm?|嗯"
_FILLER = re.compile(rf"(({_HUM}) )+")
_BACKCHANNEL = re.compile(rf"(({_HUM}|yeah|yep|right|ok|okay|i see|[对好的]) )+")
_THANKS = re.compile(r"((ok|okay|great|good|好( 的)?) )?(thanks|thank you|谢 谢( 你)?) ")
_GO_ON = re.compile(
    r"((yes|yeah|yep|sure|ok|okay|please( do)?|go (on|ahead)|carry on|keep going|continue"
    r"|好( 的| 啊)?|是( 的)?|要|可 以|请|继 续( 说)?|接 着 说|吧) )+"
)
_STOP = re.compile(
    r"((ok|okay|no|please|好 了|请) )*"
    r"((stop( it| talking)?|be quiet|quiet|shut up|(that's )?enough|never ?mind|cancel"
    r"|停( 下| 止)?|别 说|不 要 说|安 静|闭 嘴|算 了|够 了) )+((please|thanks|thank you|了|吧) )*"
)
_NEVER_MIND = re.compile(r"\b(never ?mind|cancel|算 了)\b")

# How the second part of an utterance may begin.
_CONJUNCTION = "and|or|so|then|also|plus"
_PREPOSITION = "about|after|as|at|before|by|except|for|from|in|of|on|than|to|until|with|without"
_SUBORDINATOR = "because|but|if|not|that|unless|when|while"
_DEPENDENT = re.compile(
    rf"(({_CONJUNCTION}) )*({_PREPOSITION}|{_SUBORDINATOR}"
    r"|[在从到的但比]|除 了|如 果|不 是|[之以] [前后]) "
)
_FUNCTION_WORD = re.compile(
    rf"({_CONJUNCTION}|{_PREPOSITION}|{_SUBORDINATOR}|an?|the|my|your|some|please) "
)
_NEW_SENTENCE = re.compile(
    r"(i|it|we|what|who|why|how|where|which|can|could|do|does|is|are|tell|[我你请])('\w+)? "
)
_OWN_SENTENCE = re.compile(
    r"^(\w+ )?(that's|that (is|was|will)|in fact|by the way"
    r"|when (is|are|was|were|do|does|did|will|can|should)|(can|could|would|will) you"
    r"|(what|who|why|how|where)('s)?) |[吗呢] $|什 么|怎 么|多 少"
)
_HAN = re.compile(r"[\u3400-\u9fff]")


def words(text: str) -> list[str]:
    """The words in lower case. Each Chinese character counts as a word."""
    return _WORD.findall(text.casefold())


def are_same(first: str, second: str) -> bool:
    return words(first) == words(second)


def without_last_word(text: str) -> str:
    starts = [word.start() for word in _WORD.finditer(text)]
    return text[: starts[-1]].rstrip() if starts else ""


def up_to_last_word(text: str) -> str:
    """The text without the punctuation at its end."""
    return text[: max((word.end() for word in _WORD.finditer(text)), default=0)]


def is_exclamation(text: str) -> bool:
    """Whether it is only what Whisper writes for a cry, a laugh or a cough."""
    return _is_all(_EXCLAMATION, text)


def is_filler(text: str) -> bool:
    """Whether it is only sounds such as "um" and "mm-hm", which no sentence needs."""
    return _is_all(_FILLER, text)


def is_backchannel(text: str) -> bool:
    """Whether it is only a listener's "mm-hm", which asks the speaker to go on."""
    return _is_all(_BACKCHANNEL, text)


def is_thanks(text: str) -> bool:
    return _is_all(_THANKS, text)


def is_go_on(text: str) -> bool:
    """Whether the text accepts an offer to go on with a reply."""
    return _is_all(_GO_ON, text)


def is_stop(text: str) -> bool:
    return _is_all(_STOP, text)


def has_never_mind(text: str) -> bool:
    """Unlike "stop", that may be about the last request and not about the voice."""
    return bool(_NEVER_MIND.search(" ".join(words(text))))


def is_one_word(text: str) -> bool:
    """A Chinese word mostly has two characters."""
    return len(words(text)) <= (2 if _HAN.search(text) else 1)


def is_dependent(text: str) -> bool:
    """Whether it begins like the rest of a sentence, as "in Tokyo" does."""
    return bool(_DEPENDENT.match(_spaced(text)))


def is_own_sentence(text: str) -> bool:
    """Whether it asks or says something by itself, whichever word it begins with."""
    return bool(_OWN_SENTENCE.search(_spaced(text)))


def joined(first: str, second: str) -> str:
    """Two parts of one utterance, each of which the STT has written as a whole sentence.

    A capital stays unless the word is surely no name.
    """
    second = second.lstrip(".… ")
    if not (first and second):
        return first or second
    if _FUNCTION_WORD.match(_spaced(second)) and not second[1:2].isupper():
        second = second[0].lower() + second[1:]
    if not _NEW_SENTENCE.match(_spaced(second)):
        was_question = first.endswith(("?", "？"))
        if was_question and is_dependent(second):
            second = second.rstrip(".。?？") + first[-1]
            first = first[:-1]
        first = first.rstrip(".。…!！")
    space = "" if _HAN.search(first[-2:]) and _HAN.search(second) else " "
    return f"{first}{space}{second}"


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
    return len(words(text)) <= 8 and bool(pattern.fullmatch(_spaced(text)))


def _spaced(text: str) -> str:
    """The form that the patterns meet: each word with a space after it."""
    return "".join(f"{word} " for word in words(text))
