"""Counts the classifier's errors, and chooses its thresholds."""

from collections import defaultdict

import numpy as np

from voiced.skills.classifier.classifier import likeliest

# The share of conversation that may get a topic. The skills' own patterns take up to 1 % more.
CHAT_ERRORS = 0.02


def figures(sentences, topics):
    """For each source and kind: its size, the percent with no topic, and with the right one."""
    groups = defaultdict(list)
    for each, topic in zip(sentences, topics, strict=True):
        if each.kind:
            groups[f"{each.source} {each.kind}"].append((topic is None, topic == each.label))
    table = {}
    for name, rows in sorted(groups.items()):
        none, right = (np.mean(rows, axis=0) * 100).round(1).tolist()
        table[name] = {"count": len(rows), "none": none} | ({"right": right} if right else {})
    return table


def best_threshold(sentences, logits):
    """The lowest that keeps the errors on the project's own conversation within bounds."""
    choices = [likeliest(each) for each in logits]
    is_chat = [each.source in ("own", "spoken") and each.kind == "chat" for each in sentences]
    probabilities = np.array([probability for _, probability in choices])
    threshold = round(float(np.quantile(probabilities[is_chat], 1 - CHAT_ERRORS)), 3)
    topics = [topic if probability >= threshold else None for topic, probability in choices]
    return threshold, figures(sentences, topics)
