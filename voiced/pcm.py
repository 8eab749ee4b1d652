"""The audio types that all packages share. Samples are mono float32, from -1 to 1."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]

RATE = 16_000  # of all input audio
FRAME_S = 0.01
FRAME_SAMPLES = 160


@dataclass(frozen=True, slots=True)
class Frame:
    """Ten milliseconds from the microphone."""

    samples: Samples
    at: float  # when its last sample was captured, on the event loop's clock
    echo: bool = False  # it may hold voiced's own voice, so it is no evidence of the user's


@dataclass(frozen=True, slots=True)
class Sound:
    """A piece of audio to play. The pieces of one reply join without a gap."""

    samples: Samples
    rate: int
    text_end: int = 0  # how many characters of the reply have been heard once this has played
    caption: str = ""  # the words that it completes; a turn adds them on the way to the output


@dataclass(frozen=True, slots=True)
class Prosody:
    """How a reply is spoken. 1 is the voice's own rate and volume."""

    rate: float
    volume: float


def level_db(samples: Samples) -> float:
    """Root-mean-square level, in decibels below full scale."""
    return float(10 * np.log10(np.dot(samples, samples) / max(len(samples), 1) + 1e-10))


def as_pcm16(samples: Samples) -> bytes:
    return bytes(np.rint(samples.clip(-1, 1) * 32767).astype(np.int16))


def normalised(samples: Samples) -> Samples:
    """The samples scaled to the level of close speech, however quietly they were recorded."""
    return samples * np.float32(0.5 / max(float(np.abs(samples).max(initial=0)), 1e-4))
