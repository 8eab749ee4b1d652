"""Chooses a request's topic from the logits of the heads."""

import json
from functools import lru_cache
from typing import TYPE_CHECKING

from voiced.skills.classifier.heads import (
    TOPICS,
    WEIGHTS_FOLDER,
    EmbeddingHead,
    Floats,
    NgramHead,
    softmax,
)
from voiced.skills.classifier.ngrams import ngram_hashes
from voiced.skills.classifier.normalise import language_of, normalise
from voiced.skills.topics import Topic

if TYPE_CHECKING:
    from voiced.skills.classifier.encoder import Encoder

THRESHOLDS_FILE = WEIGHTS_FOLDER / "thresholds.json"
# A longer text is a document to talk about, and no request.
MAX_CHARACTERS = 2000
# A request says what it wants at its start; the rest is a note's or a message's content.
_OPENING_WORDS = 32
# Few of the fitted sentences are that long, so a text that was cut must leave little doubt.
_CUT_THRESHOLD = 0.9
_EMBEDDING_SHARE = 0.5


class RequestClassifier:
    """Without an encoder it goes by n-grams alone, as it always does for Mandarin."""

    def __init__(self, encoder: "Encoder | None" = None) -> None:
        self._encoder = encoder
        self._embedding = EmbeddingHead.load()
        self._ngrams = {language: NgramHead.load(language) for language in ("en", "zh")}
        self._thresholds: dict[str, float] = json.loads(THRESHOLDS_FILE.read_bytes())
        # Speculation asks again and again about the same words.
        self._cached = lru_cache(maxsize=256)(self._classify)

    def topic(self, text: str) -> Topic | None:
        return self._cached(text) if len(text) <= MAX_CHARACTERS else None

    def _classify(self, text: str) -> Topic | None:
        words = normalise(text).split()
        opening = " ".join(words[:_OPENING_WORDS])
        if not (language := language_of(opening)):
            return None
        logits = self._ngrams[language].logits(ngram_hashes(opening))
        threshold = self._thresholds[f"{language} ngrams"]
        if language == "en" and self._encoder:
            logits = joined(logits, self._embedding.logits(self._encoder.embed(opening)))
            threshold = self._thresholds["en joined"]
        topic, probability = likeliest(logits)
        if len(words) > _OPENING_WORDS:
            threshold = max(threshold, _CUT_THRESHOLD)
        return topic if probability >= threshold else None


def joined(ngrams: Floats, embedding: Floats) -> Floats:
    return ngrams + _EMBEDDING_SHARE * (embedding - ngrams)


def likeliest(logits: Floats) -> tuple[Topic, float]:
    """The likeliest topic, and the probability that the text has any topic at all."""
    shares = softmax(logits)[: len(TOPICS)]
    return TOPICS[shares.argmax()], float(shares.sum())
