"""Short, quiet tones that tell the state to someone who is not looking."""

import numpy as np

from voiced.pcm import Sound

_RATE = 24_000


def _notes(*pitches: int, each_s: float, peak: float = 0.08) -> Sound:
    time = np.arange(round(each_s * _RATE)) / _RATE
    notes = [np.sin(2 * np.pi * pitch * time) * np.hanning(len(time)) for pitch in pitches]
    return Sound((peak * np.concatenate(notes)).astype(np.float32), _RATE)


LISTENING = _notes(880, 1320, each_s=0.04)
FAILURE = _notes(440, 330, 220, each_s=0.12)
ALARM = _notes(*[1047, 1319, 1568, 0] * 3, each_s=0.14, peak=0.4)
