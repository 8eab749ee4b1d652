"""Loads the classifier, with its encoder if that can be had."""

from voiced.models.catalogue import DEFAULT_EMBEDDING
from voiced.models.optional import load_optional
from voiced.skills.classifier.classifier import RequestClassifier
from voiced.skills.classifier.encoder import Encoder
from voiced.skills.topics import Classifier


def load_classifier() -> Classifier:
    """Blocks, but not for a download: the classifier does without the encoder until it is there."""
    classifier = RequestClassifier()
    load_optional("embedding", DEFAULT_EMBEDDING, lambda file: classifier.use(Encoder(file)))
    return classifier
