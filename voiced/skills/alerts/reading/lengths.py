"""Lengths of time in a sentence."""

from voiced.skills.alerts.reading.keywords import SLOT
from voiced.skills.durations import durations
from voiced.skills.patterns import patterns
from voiced.skills.sentence import Sentence


def without_lengths(sentence: Sentence) -> tuple[str, list[float]]:
    """The plain text with a slot for each length, and their seconds."""
    # "Five more minutes" becomes "five minutes more".
    text = patterns(sentence.language, "alerts")["more_unit"].sub(r"\g<unit> more", sentence.plain)
    found = list(durations(sentence.language).find(text))
    for start, end, _ in reversed(found):
        text = text[:start] + SLOT + text[end:]
    return text, [length.seconds for length in found]


def only_length(sentence: Sentence, like_s: float = 60) -> float | None:
    """If it is only a length, as in "make it ten". A bare number has the unit of `like_s`."""
    found = patterns(sentence.language, "alerts")
    if found["goes_on"].match(sentence.text):
        return None
    text, lengths = without_lengths(sentence)
    text = found["around_answer"].sub("", text)
    if text == SLOT:
        return lengths[0]
    reader = durations(sentence.language)
    if not reader.is_number(text) or found["not_a_count"].fullmatch(text):
        return None
    return reader.value(text) * (3600 if like_s % 3600 == 0 else 60 if like_s >= 60 else 1)
