"""Double-talk detection: whether the user is speaking while the speaker plays.

The canceller now and then lets a syllable through whole, so its output alone proves nothing.
A frame counts as the user's only where, frequency by frequency, what is left is louder than
the echo could have been even uncancelled. Two voices seldom share their loud frequencies.
"""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from voiced.pcm import FRAME_SAMPLES, Samples

_Power = NDArray[np.float64]

_WINDOW = np.hanning(512)
_SCALE = 2 / (len(_WINDOW) * _WINDOW @ _WINDOW)  # so that the bins add up to the mean square
_BINS = slice(4, 128)  # 125 to 4,000 Hz
_BIN_COUNT = _BINS.stop - _BINS.start
_FLOOR = 1e-8  # -80 dBFS
_PLAYING = 1e-5  # -50 dBFS

# Lengths of time are in frames, and ratios are of power.
_LAGS = 45  # the longest delay of the echo
_CLEAR_PEAK = 4.5  # how far a lag must stand out from the mean to be believed
_DECAY = 10 ** (-0.8 / 10)  # a room that rings for 0.75 s
_BLOCK_FRAMES = 10  # averaged into one measurement of the coupling
_FEWEST_BLOCKS = 5
_MOST_BLOCKS = 15
_DOUBLE_TALK_LEARNS_EVERY = 4
_MARGIN = 10 ** (10 / 10)  # by which a frequency must exceed the expected echo
_SHARE = 0.03  # of a frame's power that the echo must fail to explain
_LOUDEST_BINS = 12
_LARGEST_RISE = 10  # of the echo, that is put down to a volume knob
_DOMINANT = 10 ** (17 / 10)  # this far above the echo, a voice needs no cancelling
_ABOVE_NOISE = 10 ** (9 / 10)
_CONFIRM = 2  # frames in a row that show the user speaking
_HOLD = 25  # for which that belief lasts


def _spectra(rows: NDArray[np.floating]) -> _Power:
    return np.asarray(np.abs(np.fft.rfft(rows * _WINDOW)[:, _BINS]) ** 2 * _SCALE)


def _push(history: _Power, newest: _Power) -> None:
    """Put a row first, and drop the last."""
    history[1:] = history[:-1]
    history[0] = newest


def _unexplained(captured: _Power, cleaned: _Power, echo: _Power) -> float:
    """The power left after cancelling, at frequencies where it is too much to be echo."""
    loudest = echo.argsort()[-_LOUDEST_BINS:]
    # If the echo's own frequencies have all risen, somebody turned a knob.
    risen = max(1, np.sort(captured[loudest] / (echo[loudest] + _FLOOR))[_LOUDEST_BINS // 2])
    left = np.minimum(captured, cleaned)
    return float(left[left > _MARGIN * min(risen, _LARGEST_RISE) * echo].sum())


class _DelayEstimator:
    """How late the echo comes: the lag at which the rises in the two spectra agree best."""

    def __init__(self) -> None:
        self._last = np.zeros((2, _BIN_COUNT))
        self._rises = np.zeros((_LAGS, _BIN_COUNT))
        self._agreement = np.zeros(_LAGS)
        self._lag = 2

    def update(self, captured: _Power, reference: _Power) -> int:
        levels = np.log(np.stack([captured, reference]) + _FLOOR)
        captured_rise, reference_rise = (levels - self._last).clip(-2, 2)
        self._last = levels
        _push(self._rises, reference_rise)
        self._agreement = 0.995 * self._agreement + (self._rises * captured_rise).sum(axis=1)
        if self._agreement.max() > _CLEAR_PEAK * np.abs(self._agreement).mean():
            self._lag = int(self._agreement.argmax())
        return self._lag


class _CouplingEstimator:
    """How much of the output comes back. A median, which a short interruption cannot sway."""

    def __init__(self) -> None:
        self._block: list[_Power] = []
        self._blocks: deque[_Power] = deque(maxlen=_MOST_BLOCKS)
        self.gain: _Power | None = None
        self.captured_power = np.inf  # during most of the playback

    def learn(self, captured: _Power, reference: _Power) -> None:
        self._block.append(np.stack([captured, reference]))
        if len(self._block) < _BLOCK_FRAMES:
            return
        self._blocks.append(np.mean(self._block, axis=0))
        self._block.clear()
        if len(self._blocks) >= _FEWEST_BLOCKS:
            captured_blocks, reference_blocks = np.stack(self._blocks, axis=1)
            gains = captured_blocks / (reference_blocks + _FLOOR / _BIN_COUNT)
            self.gain = np.median(gains, axis=0)
            powers = np.sort(captured_blocks.sum(axis=1))
            self.captured_power = float(powers[len(powers) * 2 // 3])


class DoubleTalkDetector:
    def __init__(self) -> None:
        self._background: deque[Samples] = deque(maxlen=300)
        self._noise: float | None = None
        self._recent = np.zeros((3, len(_WINDOW)))
        self._reference = np.zeros((_LAGS + 2, _BIN_COUNT))
        self._envelope = np.zeros(_BIN_COUNT)
        self._delay = _DelayEstimator()
        self._coupling = _CouplingEstimator()
        self._user_frames = 0  # in a row
        self._hold = 0  # frames for which the user still counts as speaking
        self._frames = 0

    def add_background(self, samples: Samples) -> None:
        """Take a frame that was captured while nothing played, to measure the noise."""
        self._background.append(samples)
        self._noise = None
        self._hold = 0

    @property
    def has_learnt(self) -> bool:
        """Until it has measured the echo, it takes every frame for echo."""
        return self._coupling.gain is not None

    def reset(self) -> None:
        self._delay = _DelayEstimator()
        self._coupling = _CouplingEstimator()

    def process(
        self, captured: Samples, cleaned: Samples, reference: Samples
    ) -> tuple[Samples, bool]:
        """The better of `captured` and `cleaned`, and whether it may be only echo."""
        if self._noise is None:
            self._noise = self._measure_noise()
        self._recent = np.hstack([self._recent[:, FRAME_SAMPLES:], [captured, cleaned, reference]])
        captured_bins, cleaned_bins, reference_bins = _spectra(self._recent)
        power = captured_bins.sum()
        self._update_estimates(captured_bins, reference_bins)
        if self._coupling.gain is None:
            return cleaned, True
        headphones = self._coupling.captured_power < 2 * self._noise
        if headphones:  # cancelling would only do harm
            self._count_frame(user=power > _ABOVE_NOISE * self._noise)
            return captured, False
        echo = self._coupling.gain * self._envelope
        # An unsettled canceller can silence the user too, so it is left out where it is not needed.
        dominant = power > _DOMINANT * max(echo.sum(), self._noise)
        unexplained = _unexplained(captured_bins, captured_bins if dominant else cleaned_bins, echo)
        self._count_frame(user=unexplained > max(_SHARE * power, _ABOVE_NOISE * self._noise))
        samples = captured if dominant else cleaned
        return samples, not self._hold

    def _count_frame(self, *, user: bool) -> None:
        self._user_frames = self._user_frames + 1 if user else 0
        confirmed = self._user_frames >= _CONFIRM or (user and self._hold > 0)
        self._hold = _HOLD if confirmed else max(0, self._hold - 1)

    def _measure_noise(self) -> float:
        """The background's power at its quietest, since the user was speaking most of the time."""
        background = np.concatenate([np.zeros(0), *self._background])
        rows = background[len(background) % len(_WINDOW) :].reshape(-1, len(_WINDOW))
        return max(_FLOOR, 1.5 * _spectra(rows).sum(axis=1).min()) if len(rows) else _FLOOR

    def _update_estimates(self, captured: _Power, reference: _Power) -> None:
        _push(self._reference, reference)
        lag = self._delay.update(captured, reference)
        arriving = self._reference[max(0, lag - 1) : lag + 3].max(axis=0)
        self._envelope = np.maximum(arriving, self._envelope * _DECAY)
        self._frames += 1
        # What sounds like the user may be a louder echo, so it is learnt too, but slowly.
        wanted = not self._hold or self._frames % _DOUBLE_TALK_LEARNS_EVERY == 0
        if wanted and self._reference[lag].sum() > _PLAYING:
            self._coupling.learn(captured, self._envelope)
