"""The frames that Kokoro's encoder gives its vocoder, and the source made from their pitch."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from voiced.pcm import Samples

SAMPLE_RATE = 24_000
HOP = 600  # samples in a frame
CONTEXT = 15  # frames that the vocoder looks to either side
OVERLAP = 120  # samples that it gives beyond a window's end, to cross-fade from
STFT_SIZE = 20
STFT_HOP = 5
SOURCE_CONTEXT = 675  # steps of the source's spectrum that it looks to either side

_LEAST_VOICED_HZ = 10
_SINE_LEVEL = 0.1
_VOICED_NOISE = 0.003
_GLIDE = 4  # frames


@dataclass(frozen=True, slots=True)
class Frames:
    """A row for each frame of 25 ms. Pitch and energy have two values a frame."""

    features: Samples
    pitch: Samples  # in Hz, and near 0 where the sound is unvoiced
    energy: Samples  # on a logarithmic scale

    def __len__(self) -> int:
        return len(self.features)

    def __add__(self, other: Frames) -> Frames:
        return Frames(
            np.concatenate([self.features, other.features]),
            np.concatenate([self.pitch, other.pitch]),
            np.concatenate([self.energy, other.energy]),
        )

    def cut(self, start: int, stop: int) -> Frames:
        """Beyond either end, the frame at that end is repeated."""
        rows = np.clip(np.arange(start, stop), 0, len(self) - 1)
        return Frames(self.features[rows], self.pitch[rows], self.energy[rows])

    def gliding_from(self, expected: Frames) -> Frames:
        """These frames, with a pitch that starts as expected and glides to their own."""
        if min(self.pitch[0, 0], expected.pitch[0, 0]) < 5 * _LEAST_VOICED_HZ:
            return self
        share = np.clip(1 - np.arange(self.pitch.size) / (2 * _GLIDE), 0, 1).reshape(-1, 2)
        pitch = self.pitch * (expected.pitch[0, 0] / self.pitch[0, 0]) ** share
        return Frames(self.features, pitch.astype(np.float32), self.energy)


@dataclass(frozen=True, slots=True)
class SourcePosition:
    """Where the source has got to, so that the next window continues the same wave."""

    cycles: float = 0.0
    frame: int = 0

    def after(self, window: Frames, frames: int) -> SourcePosition:
        return SourcePosition(self.phase(window)[(CONTEXT + frames) * HOP] % 1, self.frame + frames)

    def phase(self, window: Frames) -> NDArray[np.float64]:
        """In cycles, at each sample of a window with its context."""
        # The model was trained with a frequency that leads the pitch by a quarter of a frame.
        hertz = np.roll(np.repeat(window.pitch.astype(np.float64), HOP // 2), -HOP // 4)
        cycles = np.cumsum(hertz) / SAMPLE_RATE
        return cycles + self.cycles - float(cycles[CONTEXT * HOP])


def source_spectrum(window: Frames, position: SourcePosition, mix: Samples) -> Samples:
    """The magnitudes and angles of harmonics and noise. `mix` is their weights, then a bias."""
    unused = CONTEXT * HOP - SOURCE_CONTEXT * STFT_HOP - STFT_SIZE // 2
    used = np.arange(unused, len(window) * HOP - unused)
    angles = (2 * np.pi * (position.phase(window)[used] % 1)).astype(np.float32)
    harmonics = np.sin(np.outer(angles, np.arange(1, len(mix), dtype=np.float32)))
    voiced = window.pitch.ravel()[used // (HOP // 2)] > _LEAST_VOICED_HZ
    noise = _noise().take(used + position.frame * HOP, mode="wrap") * np.linalg.norm(mix[:-1])
    # A matrix product here would start BLAS's threads, which spin.
    tone = _SINE_LEVEL * (harmonics * mix[:-1]).sum(axis=1) + _VOICED_NOISE * noise
    wave = np.tanh(np.where(voiced, tone, _SINE_LEVEL / 3 * noise) + mix[-1])
    hann = np.hanning(STFT_SIZE + 1)[:-1]
    spectrum = np.fft.rfft(sliding_window_view(wave, STFT_SIZE)[::STFT_HOP] * hann)
    return np.hstack([np.abs(spectrum), np.angle(spectrum)]).astype(np.float32)


@cache
def _noise() -> Samples:
    return np.random.default_rng(0).standard_normal(4 * SAMPLE_RATE, np.float32)
