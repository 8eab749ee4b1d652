"""Plainer wordings of a request that is roundabout or misheard."""

from dataclasses import replace
from functools import lru_cache
from itertools import product

from voiced.skills.patterns import Patterns, patterns
from voiced.skills.sentence import Sentence

_PART = "rewording"
_MAX_CHARACTERS = 300
_MAX_CLAUSES = 5


@lru_cache(16)  # the same words are routed many times in a turn
def whole_wordings(sentence: Sentence) -> list[Sentence]:
    """Those that lose nothing of the request: without its afterthought, and then with it."""
    found = patterns(sentence.language, _PART)
    if not (clauses := _clauses(sentence, found)):
        return [sentence]
    ends = range(1, len(clauses) + 1)
    texts = ["".join(clauses[:end]) for end in ends if _are_afterthoughts(clauses[end:], found)]
    return _reworded(texts, sentence, found)


@lru_cache(16)
def clause_wordings(sentence: Sentence, *, any_lead_in: bool = False) -> list[Sentence]:
    """Those without a lead-in, as in "I'm bad at sums, what's 17 times 23?"."""
    found = patterns(sentence.language, _PART)
    clauses = _clauses(sentence, found)
    texts = [
        "".join(clauses[start:end])
        for start, end in product(range(1, len(clauses)), range(2, len(clauses) + 1))
        if start < end
        and (any_lead_in or all(_is_aside(clause, found) for clause in clauses[:start]))
        and _are_afterthoughts(clauses[end:], found)
    ]
    if not texts or found.search("needs_lead_in", sentence.verbatim):
        return []
    return _reworded(texts, sentence, found)


def _clauses(sentence: Sentence, found: Patterns) -> list[str]:
    """Each with the marks that end it. Empty if the sentence must stay as it is."""
    text = sentence.verbatim
    if len(text) > _MAX_CHARACTERS or found.search("quoting", text):
        return []
    clauses = list(filter(str.strip, found["clause_start"].split(text)))
    return clauses if len(clauses) <= _MAX_CLAUSES else [text]


def _is_aside(clause: str, found: Patterns) -> bool:
    return bool(found.search("aside", clause)) and not found.search("not_aside", clause)


def _are_afterthoughts(clauses: list[str], found: Patterns) -> bool:
    return all(_is_aside(each, found) and not found.search("detail", each) for each in clauses)


def _reworded(texts: list[str], sentence: Sentence, found: Patterns) -> list[Sentence]:
    plain = dict.fromkeys(found.rewrite("plain", text.strip()) for text in texts)
    return [
        replace(sentence, text=text)
        for text in plain
        if text == sentence.verbatim or not found.fullmatch("too_short", text)
    ]
