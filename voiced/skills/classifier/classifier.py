"""Chooses a request's topic from the logits of the heads."""

import json
from functools import lru_cache
from typing import TYPE_CHECKING

from voiced.skills.classifier.heads import (
    LABELS,
    TOPICS,
    WEIGHTS_FOLDER,
    Floats,
    NgramHead,
)
from voiced.skills.classifier.ngrams import ngram_hashes
from voiced.skills.classifier.normalise import language_of, normalise
from voiced.skills.context import asks_about_present
from voiced.skills.sentence import Sentence
from voiced.skills.topics import Topic
from voiced.skills.wording import Language
from voiced.softmax import softmax

if TYPE_CHECKING:
    from voiced.skills.classifier.encoder import Encoder

THRESHOLDS_FILE = WEIGHTS_FOLDER / "thresholds.json"
# A longer text is a document to talk about, and no request.
MAX_CHARACTERS = 2000
# A request says what it wants at its start, so only this many words are read.
_MAX_WORDS = 32
# These requests go on with any words at all, which may outweigh their opening.
_DICTATED: tuple[Topic, ...] = ("note", "reminder", "message")
_OPENING_WORDS = 6
# Part of a text must leave little doubt.
_PART_THRESHOLD = 0.95
# A question about the present is seldom one that a model can answer.
_PRESENT_THRESHOLD = 0.5
# From here on, the model's reply is watched more closely.
_DOUBT_THRESHOLD = 0.3
_ENCODER_SHARE = 0.7


class RequestClassifier:
    """Without an encoder it goes by n-grams alone, as it always does for Mandarin."""

    def __init__(self, encoder: Encoder | None = None) -> None:
        self._encoder = encoder
        self._ngrams = {language: NgramHead.load(language) for language in ("en", "zh")}
        self._thresholds: dict[str, float] = json.loads(THRESHOLDS_FILE.read_bytes())
        # Speculation asks again and again about the same words.
        self._logits = lru_cache(maxsize=256)(self._compute_logits)

    def use(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._logits.cache_clear()

    def topic(self, text: str, follows: Topic | None = None) -> Topic | None:
        words = _words(text)
        if len(words) >= 2 * _OPENING_WORDS and self._may_be_dictated(words[:_OPENING_WORDS]):
            topic = self._choose(words[:_OPENING_WORDS], _PART_THRESHOLD)
            if topic in _DICTATED:
                return topic
        if len(words) > _MAX_WORDS:
            return self._choose(words[:_MAX_WORDS], _PART_THRESHOLD)
        threshold = _PRESENT_THRESHOLD if asks_about_present(Sentence(text)) else None
        return self._choose(words, threshold, follows)

    def may_be_request(self, text: str, *, follows_chat: bool = False) -> bool:
        follows = None if follows_chat else TOPICS[0]  # any topic makes a follow-up count
        return bool(self._choose(_words(text)[:_MAX_WORDS], _DOUBT_THRESHOLD, follows))

    def _may_be_dictated(self, opening: list[str]) -> bool:
        """By n-grams alone, which spares most long sentences a second run of the encoder."""
        text = " ".join(opening)
        if not (language := language_of(text)):
            return False
        return likeliest(self._ngrams[language].logits(ngram_hashes(text)))[0] in _DICTATED

    def _choose(
        self, words: list[str], threshold: float | None, follows: Topic | None = None
    ) -> Topic | None:
        text = " ".join(words)
        if not (language := language_of(text)):
            return None
        logits, method = self._logits(text, language)
        topic, probability = likeliest(logits, follows)
        return topic if probability >= (threshold or self._thresholds[method]) else None

    def _compute_logits(self, text: str, language: Language) -> tuple[Floats, str]:
        logits = self._ngrams[language].logits(ngram_hashes(text))
        if language == "en" and self._encoder:
            return joined(logits, self._encoder.logits(text)), "en joined"
        return logits, f"{language} ngrams"


def _words(text: str) -> list[str]:
    return normalise(text).split() if len(text) <= MAX_CHARACTERS else []


def joined(ngrams: Floats, encoder: Floats) -> Floats:
    return ngrams + _ENCODER_SHARE * (encoder - ngrams)


def likeliest(logits: Floats, follows: Topic | None = None) -> tuple[Topic, float]:
    """The likeliest topic, and the probability that the text has any topic at all."""
    shares = softmax(logits)
    if follows:
        shares[LABELS.index(follows)] += shares[LABELS.index("follow_up")]
    shares = shares[: len(TOPICS)]
    return TOPICS[shares.argmax()], float(shares.sum())
