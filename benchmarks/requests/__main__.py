"""Fits the request classifier, and prints its cross-validated figures as lines of JSON.

python -m benchmarks.requests FOLDER [--write | --set-aside]

FOLDER holds clinc.tsv and slurp.tsv (columns `intent` and `text`) and kinds.tsv (`set`, `intent`,
`kind`). The sentences and templates beside this file are model-written and model-labelled.
"""

import argparse
import json
import time
from dataclasses import asdict
from pathlib import Path

import numpy as np

from benchmarks.requests import scoring
from benchmarks.requests.fitting import fit_embedding, fit_ngrams
from benchmarks.requests.sentences import read_sentences
from voiced import models
from voiced.models.catalogue import DEFAULT_EMBEDDING
from voiced.skills.classifier.classifier import THRESHOLDS_FILE, RequestClassifier, joined
from voiced.skills.classifier.encoder import Encoder
from voiced.skills.classifier.heads import LABELS, WEIGHTS_FOLDER
from voiced.skills.classifier.ngrams import ngram_hashes

FOLDS = 5


def cross_validated(sentences, fit, features):
    """Each sentence's logits from a head that was fitted without it."""
    logits = np.zeros((len(sentences), len(LABELS)), np.float32)
    folds = np.array([each.checksum // 4 % FOLDS for each in sentences])
    for fold in range(FOLDS):
        head = fit([sentences[i] for i in np.flatnonzero(folds != fold)])
        for i in np.flatnonzero(folds == fold):
            logits[i] = head.logits(features(sentences[i].normalised))
    return logits


def fit_all(sentences, encoder, write):
    english, mandarin = ([s for s in sentences if s.language == code] for code in ("en", "zh"))
    vectors = {each.normalised: encoder.embed(each.normalised) for each in english}
    ngrams = cross_validated(english, fit_ngrams, ngram_hashes)
    embedding = cross_validated(english, lambda some: fit_embedding(some, vectors), vectors.get)
    thresholds = {}
    for name, some, logits in (
        ("en ngrams", english, ngrams),
        ("en embedding", english, embedding),
        ("en joined", english, joined(ngrams, embedding)),
        ("zh ngrams", mandarin, cross_validated(mandarin, fit_ngrams, ngram_hashes)),
    ):
        thresholds[name], figures = scoring.best_threshold(some, logits)
        print(json.dumps({"method": name, "threshold": thresholds[name], **figures}), flush=True)
    if write:
        for name, head in (
            ("ngrams-en", fit_ngrams(english)),
            ("ngrams-zh", fit_ngrams(mandarin)),
            ("embedding", fit_embedding(english, vectors)),
        ):
            np.savez_compressed(WEIGHTS_FOLDER / name, **asdict(head))
        del thresholds["en embedding"]  # only for comparison
        THRESHOLDS_FILE.write_text(json.dumps(thresholds, indent=2) + "\n")


def measure(sentences, encoder):
    """Runs the stored classifier as voiced does. The times are processor time."""
    for name, used in (("en joined", encoder), ("en ngrams", None), ("zh ngrams", None)):
        classifier = RequestClassifier(used)
        some = [each for each in sentences if name.startswith(each.language)]
        topics, times = [], []
        for each in some:
            start = time.thread_time()
            topics.append(classifier.topic(each.text))
            times.append(time.thread_time() - start)
        median, p99 = (np.percentile(times, [50, 99]) * 1000).round(1)
        figures = scoring.figures(some, topics)
        print(json.dumps({"method": name, "median_ms": median, "p99_ms": p99, **figures}))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--write", action="store_true", help="store the weights in the package")
    action.add_argument("--set-aside", action="store_true", help="measure the stored weights")
    args = parser.parse_args()
    sentences = [s for s in read_sentences(args.folder) if s.is_set_aside == args.set_aside]
    encoder = Encoder(models.obtain("embedding", DEFAULT_EMBEDDING))
    if args.set_aside:
        measure(sentences, encoder)
    else:
        fit_all(sentences, encoder, args.write)


if __name__ == "__main__":
    main()
