"""Reads the labelled sentences. A quarter of them, chosen by checksum, is never fitted to."""

import csv
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from benchmarks.requests.public import topic_of
from benchmarks.requests.templates import drawn
from voiced.skills.classifier.normalise import normalise
from voiced.skills.topics import SkillTopic

# The project's own sentences cover what the public ones lack, and SLURP's are few but varied.
WEIGHTS = {"own": 3.0, "spoken": 3.0, "slurp": 2.0, "clinc": 0.7, "template": 1.4}


@dataclass(frozen=True)
class Sentence:
    text: str
    normalised: str
    label: str
    language: str
    source: str
    kind: str | None
    """do, decline, follow_up, chat or foreign; None if it is fitted to but not counted."""

    @property
    def checksum(self):
        return zlib.crc32(self.text.encode())

    @property
    def is_set_aside(self):
        return self.source == "later" or self.checksum % 4 == 0

    @property
    def weight(self):
        return WEIGHTS[self.source] * (1 if self.kind else 0.5)


def read_sentences(folder):
    sentences = [*_public(folder)]
    for language in ("en", "zh"):
        sentences += _own(f"{language}.tsv", language, "own")
        sentences += _own(f"{language}-spoken.tsv", language, "spoken")
        # These were written after the cues and templates, which cannot have been shaped to them.
        sentences += _own(f"{language}-later.tsv", language, "later")
        sentences += _drawn(language)
    return sentences


def _public(folder):
    kinds = {(row["set"], row["intent"]): row["kind"] for row in _rows(folder / "kinds.tsv")}
    for name in ("clinc", "slurp"):
        for row in _rows(folder / f"{name}.tsv"):
            text, kind = row["text"], kinds.get((name, row["intent"]))
            if label := topic_of(name, row["intent"], text, bool(kind)):
                yield Sentence(text, normalise(text), label, "en", name, kind)


def _own(name, language, source):
    for row in _rows(Path(__file__).with_name(name)):
        text, label = row["text"], row["topic"]
        kind = "do" if label in get_args(SkillTopic) else "decline"
        kind = label if label in ("follow_up", "chat", "foreign") else kind
        yield Sentence(text, normalise(text), label, language, source, kind)


def _drawn(language):
    for label, text in drawn(language):
        yield Sentence(text, normalise(text), label, language, "template", None)


def _rows(file):
    with file.open(encoding="utf-8-sig", newline="") as stream:
        yield from csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE)
