"""The labels, the stored weights, and the head that turns n-grams into a logit for each label."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import NDArray

from voiced.skills.classifier.ngrams import Hashes
from voiced.skills.topics import DeclinedTopic, SkillTopic, Topic

Floats = NDArray[np.float32]

WEIGHTS_FOLDER = Path(__file__).with_name("weights")
TOPICS: tuple[Topic, ...] = (*get_args(SkillTopic), *get_args(DeclinedTopic))
# A "follow_up" takes its topic from the last turn. "foreign" is another language in Latin letters.
LABELS = (*TOPICS, "follow_up", "chat", "foreign")


@dataclass(frozen=True)
class NgramHead:
    """A logistic regression, with one row of 8-bit weights for each of the sorted hashes."""

    hashes: Hashes
    weights: NDArray[np.int8]
    scale: Floats
    bias: Floats

    @classmethod
    def load(cls, language: str) -> Self:
        return cls(**read_weights(f"ngrams-{language}"))

    def logits(self, hashes: Hashes) -> Floats:
        """Unknown n-grams count in the length, so a strange text stays near the bias: chat."""
        rows = np.searchsorted(self.hashes, hashes) % len(self.hashes)
        total = self.weights[rows[self.hashes[rows] == hashes]].sum(axis=0)
        logits: Floats = total * self.scale / np.sqrt(len(hashes)) + self.bias
        return logits


def read_weights(name: str) -> dict[str, NDArray[Any]]:
    with np.load(WEIGHTS_FOLDER / f"{name}.npz") as stored:
        return dict(stored)
