"""Trims the silence in a reply's audio, and gives each pause its proper length."""

import numpy as np

from voiced.pcm import RATE, Samples, Sound
from voiced.tts.chunker import COMMA_S

_QUIET = 0.008  # peak level
_BLOCK = 64  # samples
_SHORTEST_START_S = 0.05  # less would run out before anything could follow it


class SilenceTrimmer:
    """All of one reply's audio passes through it, in order. `length_s` is the total so far."""

    def __init__(self) -> None:
        self.length_s = 0.0
        self._held: list[Sound] = []
        self._rate = RATE
        self._text_end = 0
        self._quiet_s = 0.0  # at the end of the audio so far

    def add(self, sounds: list[Sound]) -> list[Sound]:
        """The sounds without silence before the first word, or beyond a comma's length."""
        added = []
        for sound in sounds:
            self._rate = sound.rate
            self._text_end = max(self._text_end, sound.text_end)
            if len(samples := self._trim(sound.samples)):
                added += self._append(samples)
        return added

    def fade_out(self, samples: Samples) -> list[Sound]:
        faded = samples * np.linspace(1, 0, len(samples), dtype=np.float32)
        return self.add([Sound(faded, self._rate, 0)])

    def pause(self, pause_s: float, text_end: int) -> list[Sound]:
        """The silence that the pause still lacks; at least one sample, to carry `text_end`."""
        if not self.length_s:
            return []
        count = max(round((pause_s - self._quiet_s) * self._rate), 1)
        self._quiet_s += count / self._rate
        self._text_end = text_end
        return self._append(np.zeros(count, np.float32))

    def flush(self) -> list[Sound]:
        """Returns the audio that was held back as too short to start playback with."""
        held = self._held
        self._held = []
        return held

    def _trim(self, samples: Samples) -> Samples:
        kept: list[Samples] = []
        for start in range(0, len(samples), _BLOCK):
            block = samples[start : start + _BLOCK]
            if np.abs(block).max() > _QUIET:
                self._quiet_s = 0.0
            elif (self.length_s or kept) and self._quiet_s < COMMA_S:
                self._quiet_s += len(block) / self._rate
            else:
                continue
            kept.append(block)
        return np.concatenate([samples[:0], *kept])

    def _append(self, samples: Samples) -> list[Sound]:
        self.length_s += len(samples) / self._rate
        self._held.append(Sound(samples, self._rate, self._text_end))
        return self.flush() if self.length_s >= _SHORTEST_START_S else []
