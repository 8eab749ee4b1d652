"""How much silence ends a turn, and when to judge a pause."""

import math
from collections.abc import Sequence
from statistics import fmean

LOOKS_S = (0.1, 0.5, 0.9)  # the silences at which the turn detector is asked
FIXED_SILENCE_S = 0.8  # without turn detection
LEAST_SILENCE_S = 0.22
MOST_SILENCE_S = 2.1

_EVEN_ODDS_S = 1.3
_PER_LOG_ODDS_S = 0.45


def silence_needed_s(probability: float) -> float:
    """The silence that ends a turn with this end probability.

    The chance that a mid-turn pause goes on falls about exponentially with its length. So the wait
    that best trades delay against cut-ins is a straight line in the log-odds.
    """
    needed_s = _EVEN_ODDS_S - _PER_LOG_ODDS_S * log_odds(probability)
    return min(max(needed_s, LEAST_SILENCE_S), MOST_SILENCE_S)


def probability_for(silence_s: float) -> float:
    """The end probability at which this much silence is needed."""
    return from_log_odds((_EVEN_ODDS_S - silence_s) / _PER_LOG_ODDS_S)


def joined(looks: Sequence[float]) -> float:
    """One probability from several looks. A lone look tends to take any long silence for an end."""
    return from_log_odds(fmean(map(log_odds, looks)))


def log_odds(probability: float) -> float:
    """Bounded, so that no one opinion outweighs all others."""
    bounded = min(max(probability, 0.01), 0.99)
    return math.log(bounded / (1 - bounded))


def from_log_odds(score: float) -> float:
    return (1 + math.tanh(score / 2)) / 2


FINISHED = probability_for(0.45)  # a second STT pass would take longer than this wait
