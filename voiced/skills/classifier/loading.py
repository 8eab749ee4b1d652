"""Loads the classifier, with its encoder if that can be had."""

import logging

from voiced import models
from voiced.errors import VoicedError
from voiced.models.catalogue import DEFAULT_EMBEDDING
from voiced.skills.classifier.classifier import RequestClassifier
from voiced.skills.classifier.encoder import Encoder
from voiced.skills.topics import Classifier

log = logging.getLogger(__name__)


def load_classifier() -> Classifier:
    """Blocks. If the encoder cannot be had, this says so, and the classifier does without."""
    try:
        encoder = Encoder(models.obtain("embedding", DEFAULT_EMBEDDING))
    except VoicedError as error:
        log.warning("%s %s", models.WITHOUT["embedding"], error)
        encoder = None
    return RequestClassifier(encoder)
