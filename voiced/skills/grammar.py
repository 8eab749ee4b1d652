"""Tells which of a skill's hassil templates a whole sentence fits, if any."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from hassil import Intents, recognize_all

from voiced.skills.durations import durations
from voiced.skills.sentence import Sentence
from voiced.skills.wording import Language, language_file

MAX_CHARACTERS = 100
MAX_NAME = 40

_DURATION = "duration"


@dataclass(frozen=True)
class Command:
    intent: str
    name: str = ""
    seconds: float | None = None


class Grammar:
    def __init__(self, language: Language, part: str) -> None:
        data = language_file(language, "common")
        own = language_file(language, part)
        self._name = re.compile(data["name"])
        self._not_in_name = re.compile(data["not_in_name"])
        self._durations = durations(language)
        self._intents = Intents.from_dict(
            {
                "language": language,
                "settings": {"ignore_whitespace": not data["space"]},
                "expansion_rules": data["rules"] | own.get("rules", {}),
                "lists": {"name": {"wildcard": True}},
                "intents": {
                    intent: {"data": [{"sentences": sentences}]}
                    for intent, sentences in own["sentences"].items()
                },
            }
        )
        list(self._readings("?", None))  # hassil parses its templates on first use

    def parse(self, text: str) -> Command | None:
        found = list(self._durations.find(text))
        if _DURATION in text or len(found) > 2:  # two, as in "a second timer for an hour"
            return None
        readings = [
            reading
            for start, end, seconds in found
            for reading in self._readings(text[:start] + _DURATION + text[end:], seconds)
        ] or list(self._readings(text, None))
        # A name can swallow the words around it, so the shortest is the one that was meant.
        return min(readings, key=lambda command: len(command.name), default=None)

    def _readings(self, text: str, seconds: float | None) -> Iterator[Command]:
        for result in recognize_all(text, self._intents):
            name = str(result.entities["name"].value).strip() if result.entities else ""
            if not name or self.is_name(name):
                yield Command(result.intent.name, name, seconds)
            if not name:
                return  # no reading is shorter, and those with names are the slow ones to try

    def is_name(self, name: str) -> bool:
        return (
            len(name) <= MAX_NAME
            and bool(self._name.fullmatch(name))
            and not self._not_in_name.search(name)
            and not any(map(self._durations.is_number, name.split()))
        )


grammar = cache(Grammar)


@lru_cache(64)  # the same words are routed many times in a turn
def parse(sentence: Sentence, part: str) -> Command | None:
    if len(sentence.text) > MAX_CHARACTERS:
        return None
    return grammar(sentence.language, part).parse(sentence.plain)
