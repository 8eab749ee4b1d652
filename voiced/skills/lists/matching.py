"""Tells which list, item or memory some words mean."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import get_args

from voiced.skills.lists.markdown import Item
from voiced.skills.numbers import with_digits
from voiced.skills.patterns import patterns
from voiced.skills.sentence import Sentence
from voiced.skills.wording import Language
from voiced.words import words

_PLURAL = re.compile(r"(?:(?<=ch|sh|ss)|(?<=[xo]))es?$|(?<=\w[^aeiou])(?:ies?|y)$|(?<=\w\w[^s])s$")
_SIGN = re.compile(r"[+#$€£¥]|(?<=\d)[-/](?=\d)")
_VERB_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|e)$")


def kind_of(name: str) -> str:
    """ "shopping" or "to_do" for their names in either language; else empty."""
    return patterns(Sentence(name).language, "lists").meaning("kinds", name) or ""


def find_list(name: str, names: Sequence[str]) -> str | None:
    """The one with that name, or else with another name for the same kind of list."""
    key, kind = _key(name), kind_of(name)
    same = (each for each in names if _key(each) == key)
    akin = (each for each in names if kind and kind_of(each) == kind)
    return name if name in names else next(same, None) or next(akin, None)


def same_items(text: str, items: Sequence[Item]) -> list[Item]:
    """Those with the very words, or else with their singular or plural."""
    exact = [item for item in items if item.text.casefold() == text.casefold()]
    return exact or [item for item in items if _key(item.text) == _key(text)]


def items_with(text: str, items: Sequence[Item]) -> list[Item]:
    """Those that have each word of the text that matters."""
    wanted = set(terms(text))
    return [item for item in items if wanted and wanted <= set(terms(item.text))]


def item_at(text: str, items: Sequence[Item], language: Language) -> list[Item]:
    """The one that is meant by "the last one" or "item three", if any."""
    if patterns(language, "lists")["last"].fullmatch(text):
        return list(items[-1:])
    found = patterns(language, "lists").classify("positions", text)
    number = found and re.fullmatch(r"(\d{1,4})\D{0,2}", with_digits(found[1]["number"], language))
    return list(items[int(number[1]) - 1 : int(number[1])]) if number and int(number[1]) else []


def split_items(text: str, list_name: str, language: Language) -> list[str]:
    """Only on a shopping list does every "and" part two items: "call Mum and Dad" is one."""
    said = patterns(language, "lists")
    listed = said["comma"].split(text)
    items = []
    for part in listed:
        pieces = said["conjunction"].split(part)
        is_series = len(listed) > 1 and part is listed[-1]
        is_plural = is_series or kind_of(list_name) == "shopping"
        is_plural = is_plural or all(map(said["one_word"].fullmatch, pieces))
        items += pieces if is_plural else [part]
    return [bare for item in items if words(bare := item.strip(' "“”'))]


def answers(question: str, items: Sequence[Item], language: Language) -> list[Item]:
    """The memories that clearly answer a question which might also be one of general knowledge."""
    said = patterns(language, "lists")
    if not (asked := said.classify("questions", question)):
        return []
    about = asked[1]["text"]
    wanted = set(terms(about))
    is_where = bool(said["where"].search(question))
    is_personal = bool(said["personal"].search(question))
    fitting = []
    for item in items_with(about, items):
        found = said["subject"].match(item.text)
        subject = found["subject"] if found else ""
        owner = said["owner"].search(subject)
        if (is_where and not said["location"].search(item.text)) or (
            owner and not set(terms(owner[0])) <= wanted  # "my name" is not "my dog's name"
        ):
            continue
        named = terms(subject)
        is_subject = wanted <= set(named) and named[-1] in wanted
        is_defined = said["copula"].search(item.text) and (len(wanted) > 1 or len(named) == 1)
        if is_personal or (is_subject and (is_where or is_defined)):
            fitting.append(item)
    return fitting


@lru_cache(4096)
def terms(text: str) -> tuple[str, ...]:
    """The stems of the words that matter. Each Chinese character counts as a word."""
    for language in get_args(Language):
        text = patterns(language, "lists")["stop_word"].sub(" ", text.replace("’", "'"))
    stems = (_VERB_ENDING.sub("", word) for word in _singulars(text))
    return tuple(re.sub(r"([a-z])\1$", r"\1", stem) for stem in stems)


@lru_cache(4096)
def _key(text: str) -> str:
    """The signs count, since "C++" is not "C#", nor "1/2 cup" "12 cups"."""
    singulars = _singulars(patterns("en", "lists")["article"].sub("", text))
    return "".join(singulars + _SIGN.findall(text))


def _singulars(text: str) -> list[str]:
    text = re.sub(r"(?i)['’]s\b|(?<=wi)-(?=fi)|(?<=\be)-", "", text).replace("_", " ")
    return [_PLURAL.sub(lambda end: "y" * (end[0][0] in "iy"), word) for word in words(text)]
