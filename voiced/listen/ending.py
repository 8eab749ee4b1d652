"""Judges from what was said, and how, whether the speaker has finished."""

import math

import numpy as np

from voiced.listen.ports import Recognition
from voiced.listen.words import words

FIXED_WAIT_S = 0.8  # when nothing is judged
_SHORTEST_WAIT_S, _LONGEST_WAIT_S = 0.22, 1.25

_HANGING = {
    "en": set("a an the and or but with of to for from my your some if because um uh".split()),  # noqa: SIM905
    "zh": set("和与跟把在从给或但而是很呃嗯"),
}


def completeness(heard: Recognition, fade_db: float) -> float:
    """The probability that the utterance is whole.

    A logistic regression; docs/performance.md says how it was fitted. Whisper hears much of the
    intonation itself, and a sentence's last syllable is quieter than the rest by `fade_db`.
    """
    text = heard.text.rstrip()
    if not text:
        return 0.5
    if heard.going_on is not None:
        going_on = heard.going_on
    elif text.endswith(("...", "…", "-", ",", "，")):
        going_on = -0.5
    else:
        going_on = -3.5 if text[-1] in ".?!。？！" or heard.language == "zh" else -1.5
    hanging = text[-1] not in "?？" and words(text)[-1] in _HANGING.get(heard.language, ())
    score = -5.3 - 1.67 * going_on + 0.38 * min(fade_db, 8) - 3 * hanging
    return 1 / (1 + math.exp(-score))


def wait_s(completeness: float) -> float:
    """How much silence ends the turn."""
    return float(np.interp(completeness, [0.3, 0.55], [_LONGEST_WAIT_S, _SHORTEST_WAIT_S]))
