"""How much silence ends a turn."""

import numpy as np

FINISHED = 0.45  # from this end probability on, the least silence is needed
FIXED_SILENCE_S = 0.8  # without turn detection

_UNFINISHED = 0.25  # up to this end probability, the most silence is needed
_LEAST_SILENCE_S = 0.22
_LEAST_SILENCE_AFTER_LONG_SPEECH_S = 0.42
_MOST_SILENCE_S = 1.25


def silence_needed_s(probability: float, length_s: float = 0) -> float:
    """The silence that ends an utterance of `length_s` with this end probability."""
    # Whoever has spoken for long is likelier to say more.
    least_s = np.interp(length_s, [5, 9], [_LEAST_SILENCE_S, _LEAST_SILENCE_AFTER_LONG_SPEECH_S])
    return float(np.interp(probability, [_UNFINISHED, FINISHED], [_MOST_SILENCE_S, least_s]))
