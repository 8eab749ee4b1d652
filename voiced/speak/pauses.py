"""Gives every pause its length, whatever silence the voice made."""

import numpy as np

from voiced.pcm import Samples
from voiced.speak.chunker import COMMA_S

_QUIET = 0.008  # peak level
_BLOCK = 64  # samples


class Pauses:
    def __init__(self) -> None:
        self._quiet_s = 0.0  # at the end of what has been let through
        self._allowed_s = 0.0

    def shorten(self, samples: Samples, rate: int) -> Samples:
        """The samples without silence before the first word, or beyond a comma's length."""
        kept = []
        for start in range(0, len(samples), _BLOCK):
            block = samples[start : start + _BLOCK]
            if np.abs(block).max() > _QUIET:
                self._quiet_s, self._allowed_s = 0.0, COMMA_S
            elif self._quiet_s < self._allowed_s:
                self._quiet_s += len(block) / rate
            else:
                continue
            kept.append(block)
        return np.concatenate([samples[:0], *kept])

    def fill(self, pause_s: float, rate: int) -> Samples:
        """The silence that is still missing from a pause of this length."""
        missing_s = max(pause_s - self._quiet_s, 0) if self._allowed_s else 0
        self._quiet_s += missing_s
        return np.zeros(round(missing_s * rate), np.float32)
