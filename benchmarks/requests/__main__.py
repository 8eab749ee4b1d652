"""Fits the request classifier, and prints its cross-validated figures as lines of JSON.

python -m benchmarks.requests FOLDER [--write | --set-aside]

FOLDER holds clinc.tsv and slurp.tsv (columns `intent` and `text`) and kinds.tsv (`set`, `intent`,
`kind`). The sentences and templates beside this file are model-written and model-labelled.
Fitting needs `torch` and `transformers`, which voiced itself does not.
"""

import argparse
import json
import time
from dataclasses import asdict
from itertools import compress
from pathlib import Path

import numpy as np

from benchmarks.requests import scoring
from benchmarks.requests.fitting import fit_ngrams
from benchmarks.requests.sentences import read_sentences
from voiced import models
from voiced.models.catalogue import DEFAULT_EMBEDDING
from voiced.skills.classifier.classifier import THRESHOLDS_FILE, RequestClassifier, joined
from voiced.skills.classifier.encoder import Encoder
from voiced.skills.classifier.heads import WEIGHTS_FOLDER
from voiced.skills.classifier.ngrams import ngram_hashes

FOLDS = 5


def fold_of(sentence):
    return sentence.checksum // 4 % FOLDS


def cross_validated(sentences):
    """Each sentence's logits from an n-gram head that was fitted without it."""
    heads = [fit_ngrams([s for s in sentences if fold_of(s) != fold]) for fold in range(FOLDS)]
    return np.array([heads[fold_of(s)].logits(ngram_hashes(s.normalised)) for s in sentences])


def fit_all(sentences, file, write):
    """Fine-tuning takes minutes, so it runs once, and the fold that it lacks sets its threshold."""
    from benchmarks.requests.tuning import tuned  # measuring needs no PyTorch

    english, mandarin = ([s for s in sentences if s.language == code] for code in ("en", "zh"))
    weights = tuned([each for each in english if fold_of(each)])
    encoder = Encoder(file, weights)
    ngrams = cross_validated(english)
    is_left_out = np.array([not fold_of(each) for each in english])
    left_out = list(compress(english, is_left_out))
    encoded = np.array([encoder.logits(each.normalised) for each in left_out])
    thresholds = {}
    for name, some, logits in (
        ("en ngrams", english, ngrams),
        ("en encoder", left_out, encoded),
        ("en joined", left_out, joined(ngrams[is_left_out], encoded)),
        ("zh ngrams", mandarin, cross_validated(mandarin)),
    ):
        thresholds[name], figures = scoring.best_threshold(some, logits)
        print(json.dumps({"method": name, "threshold": thresholds[name], **figures}), flush=True)
    if write:
        for name, each in (
            ("ngrams-en", asdict(fit_ngrams(english))),
            ("ngrams-zh", asdict(fit_ngrams(mandarin))),
            ("encoder", weights),
        ):
            np.savez_compressed(WEIGHTS_FOLDER / name, **each)
        del thresholds["en encoder"]  # only for comparison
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
    file = models.obtain("embedding", DEFAULT_EMBEDDING)
    if args.set_aside:
        measure(sentences, Encoder(file))
    else:
        fit_all(sentences, file, args.write)


if __name__ == "__main__":
    main()
