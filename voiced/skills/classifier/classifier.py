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
from voiced.skills.context import asks_about_present
from voiced.skills.sentence import Sentence
from voiced.skills.topics import Topic

if TYPE_CHECKING:
    from voiced.skills.classifier.encoder import Encoder

THRESHOLDS_FILE = WEIGHTS_FOLDER / "thresholds.json"
# A longer text is a document to talk about, and no request.
MAX_CHARACTERS = 2000
# A request says what it wants at its start, so only this many words are read.
_MAX_WORDS = 32
# These requests go on with any words at all, which may outweigh their opening.
_DICTATED: tuple[Topic, ...] = ("note", "reminder", "message")
_OPENING_WORDS = 7
# Part of a text must leave little doubt.
_PART_THRESHOLD = 0.95
# A question about the present is seldom one that a model can answer.
_PRESENT_THRESHOLD = 0.5
_EMBEDDING_SHARE = 0.5


class RequestClassifier:
    """Without an encoder it goes by n-grams alone, as it always does for Mandarin."""

    def __init__(self, encoder: Encoder | None = None) -> None:
        self._encoder = encoder
        self._embedding = EmbeddingHead.load()
        self._ngrams = {language: NgramHead.load(language) for language in ("en", "zh")}
        self._thresholds: dict[str, float] = json.loads(THRESHOLDS_FILE.read_bytes())
        # Speculation asks again and again about the same words.
        self._cached = lru_cache(maxsize=256)(self._classify)

    def use(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._cached.cache_clear()

    def topic(self, text: str) -> Topic | None:
        return self._cached(text) if len(text) <= MAX_CHARACTERS else None

    def _classify(self, text: str) -> Topic | None:
        words = normalise(text).split()
        is_cut = len(words) > _MAX_WORDS
        threshold = _PRESENT_THRESHOLD if asks_about_present(Sentence(text)) else None
        topic = self._choose(words[:_MAX_WORDS], _PART_THRESHOLD if is_cut else threshold)
        if topic or len(words) < 2 * _OPENING_WORDS:
            return topic
        topic = self._choose(words[:_OPENING_WORDS], _PART_THRESHOLD)
        return topic if topic in _DICTATED else None

    def _choose(self, words: list[str], threshold: float | None) -> Topic | None:
        text = " ".join(words)
        if not (language := language_of(text)):
            return None
        logits, method = self._ngrams[language].logits(ngram_hashes(text)), f"{language} ngrams"
        if language == "en" and self._encoder:
            logits = joined(logits, self._embedding.logits(self._encoder.embed(text)))
            method = "en joined"
        topic, probability = likeliest(logits)
        return topic if probability >= (threshold or self._thresholds[method]) else None


def joined(ngrams: Floats, embedding: Floats) -> Floats:
    return ngrams + _EMBEDDING_SHARE * (embedding - ngrams)


def likeliest(logits: Floats) -> tuple[Topic, float]:
    """The likeliest topic, and the probability that the text has any topic at all."""
    shares = softmax(logits)[: len(TOPICS)]
    return TOPICS[shares.argmax()], float(shares.sum())
