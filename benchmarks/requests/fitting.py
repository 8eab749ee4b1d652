"""Fits the n-gram heads by minibatch gradient descent on the weighted cross-entropy."""

import numpy as np

from voiced.skills.classifier.heads import LABELS, NgramHead
from voiced.skills.classifier.ngrams import ngram_hashes
from voiced.softmax import softmax

BATCH = 64


def fit_ngrams(sentences, epochs=8, rate=0.8, dropout=0.4, min_weight=2.5):
    """AdaGrad. Dropping n-grams at random keeps it from relying on any one of them."""
    random = np.random.default_rng(0)
    targets, weights = _targets(sentences)
    found = [ngram_hashes(each.normalised) for each in sentences]
    lengths = np.array([len(each) for each in found])
    hashes, index = np.unique(np.concatenate(found), return_inverse=True)
    is_kept = np.bincount(index, np.repeat(weights, lengths)) >= min_weight
    rows = [each[is_kept[each]] for each in np.split(index, lengths.cumsum()[:-1])]
    table = np.zeros((len(hashes), len(LABELS)), np.float32)
    squares = np.full(len(hashes), 1e-2, np.float32)
    # The bias is not fitted: with no evidence, a text is conversation.
    bias = np.float32(2) * (np.array(LABELS) == "chat")
    for batch in _batches(len(sentences), epochs, random):
        used, columns = np.unique(np.concatenate([rows[i] for i in batch]), return_inverse=True)
        owners = np.repeat(np.arange(len(batch)), [len(rows[i]) for i in batch])
        inputs = np.zeros((len(batch), len(used)), np.float32)
        inputs[owners, columns] = (
            _mask(len(owners), dropout, random) / lengths[batch][owners] ** 0.5
        )
        errors = (softmax(inputs @ table[used] + bias) - targets[batch]) * weights[batch, None]
        gradient = inputs.T @ errors
        squares[used] += (gradient**2).sum(axis=1)
        table[used] -= rate * gradient / np.sqrt(squares[used, None])
    scale = np.abs(table).max() / 127
    return NgramHead(hashes[is_kept], (table[is_kept] / scale).round().astype(np.int8), scale, bias)


def _targets(sentences):
    labels = np.eye(len(LABELS), dtype=np.float32)[[LABELS.index(each.label) for each in sentences]]
    return labels, np.array([each.weight for each in sentences], np.float32)


def _batches(count, epochs, random):
    for _ in range(epochs):
        yield from np.array_split(random.permutation(count), max(count // BATCH, 1))


def _mask(shape, dropout, random):
    return (random.random(shape, np.float32) >= dropout) / np.float32(1 - dropout)
