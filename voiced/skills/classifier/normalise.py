"""Gives spoken and typed text one form, and tells its language by its script."""

import re
import unicodedata

from voiced.skills.wording import Language
from voiced.text import encodable

_HAN = r"\u3400-\u9fff"
_SIGNS = {
    r"\b([ap])\. ?m\b\.?": r"\1m",
    r"[$€£¥] ?(\d[\d,.]*)": r"\1 dollars",
    r"%|\bper cent\b": " percent ",
    r"°": " degrees ",
    r"(?<=[\d)]) ?\+ ?(?=[\d(])": " plus ",
    r"(?<=[\d)]) ?[-−] ?(?=[\d(])": " minus ",
    r"(?<=[\d)]) ?[*×x] ?(?=[\d(])": " times ",
    r"(?<=[\d)]) ?[/÷] ?(?=[\d(])": " divided by ",
    r"(?<=[\d)]) ?\^ ?(?=[\d(])": " to the power of ",
    r"√": " square root of ",
}
_TOKEN = re.compile(rf"[{_HAN}]|\d+(?:[.,:]\d+)*(?:st|nd|rd|th)?|[^\W\d_{_HAN}]+(?:'[a-z]+)?")
_CARDINAL = re.compile(
    r"[\d.,:]+|zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    r"|(thir|four|fif|six|seven|eigh|nine)teen|(twen|thir|for|fif|six|seven|eigh|nine)ty"
    r"|hundred|thousand|million|[零一二两三四五六七八九十百千万]"
)
_ORDINAL = re.compile(
    r"\d+(st|nd|rd|th)|third|(four|fif|six|seven|eigh|nin|ten|eleven|twelf|\w+teen|\w+tie)th"
)
_YEAR = re.compile(r"1[0-9]{2}[1-9]|1[6-9][1-9]0|20[0-2][1-9]|20[12]0")
# The value of a number says nothing about the topic, so one number stands for all of its kind.
_ANY_CARDINAL, _ANY_ORDINAL, _ANY_YEAR = "5", "5th", "1985"
_KANA = re.compile(r"[\u3040-\u30ff]")
_IS_HAN = re.compile(rf"[{_HAN}]")
_IS_LATIN = re.compile(r"[a-z\u00df-\u024f\u1e00-\u1eff]")


def normalise(text: str) -> str:
    """Words in lower case, with a space between them. Each Chinese character is a word."""
    text = unicodedata.normalize("NFKC", encodable(text)).lower().replace("’", "'")
    for sign, name in _SIGNS.items():
        text = re.sub(sign, name, text)
    found = _TOKEN.findall(text)
    tokens: list[str] = []
    for token, following in zip(found, [*found[1:], ""], strict=False):
        if token == "一" and following in tuple("下个些首起直样定张封条段篇本句"):
            tokens.append(token)  # an article, or part of a word
        elif number := _number(token):
            if tokens[-1:] == [_ANY_CARDINAL]:
                tokens.pop()
            tokens.append(number)
        else:
            tokens.append(token)
    return " ".join(tokens)


def language_of(normalised: str) -> Language | None:
    """None for other scripts. Other languages in Latin letters are for the weights to tell."""
    tokens = [token for token in normalised.split() if not token[0].isdigit()]
    han = sum(bool(_IS_HAN.match(token)) for token in tokens)
    latin = sum(bool(_IS_LATIN.match(token)) for token in tokens)
    if not tokens or _KANA.search(normalised) or han + latin < len(tokens) * 0.75:
        return None
    return "zh" if han > latin or _IS_HAN.match(tokens[0]) else "en"


def _number(token: str) -> str | None:
    if _YEAR.fullmatch(token):
        return _ANY_YEAR
    if _CARDINAL.fullmatch(token):
        return _ANY_CARDINAL
    return _ANY_ORDINAL if _ORDINAL.fullmatch(token) else None
