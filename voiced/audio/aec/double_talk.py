"""Decides, frame by frame, whether the microphone holds more than our own echo.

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
_WIDTH = _BINS.stop - _BINS.start
_FLOOR = 1e-8  # -80 dBFS
_PLAYING = 1e-5  # -50 dBFS

# Lengths of time are in frames.
_LAGS, _CLEAR_PEAK = 45, 4.5
_DECAY = 10 ** (-0.8 / 10)  # a room that rings for 0.75 s
_LESSON, _FEWEST_LESSONS, _MOST_LESSONS = 10, 5, 15
_DOUBTED_EVERY = 4
_MARGIN = 10 ** (10 / 10)
_SHARE = 0.03  # of a frame's power that the echo must fail to explain
_LOUDEST, _KNOB = 12, 10
_DROWNED = 10 ** (17 / 10)
_ABOVE_NOISE = 10 ** (9 / 10)
_CONFIRM, _HOLD = 2, 25


def _spectra(rows: NDArray[np.floating]) -> _Power:
    return np.asarray(np.abs(np.fft.rfft(rows * _WINDOW)[:, _BINS]) ** 2 * _SCALE)


def _unexplained(heard: _Power, cleaned: _Power, echo: _Power) -> float:
    """The power left after cancelling, at frequencies where it is too much to be echo."""
    loudest = echo.argsort()[-_LOUDEST:]
    # If the echo's own frequencies have all risen, somebody turned a knob.
    risen = max(1, np.sort(heard[loudest] / (echo[loudest] + _FLOOR))[_LOUDEST // 2])
    left = np.minimum(heard, cleaned)
    return float(left[left > _MARGIN * min(risen, _KNOB) * echo].sum())


class _Delay:
    """How late the echo comes: the lag at which the rises in the two spectra agree best."""

    def __init__(self) -> None:
        self._last = np.zeros((2, _WIDTH))
        self._rises = np.zeros((_LAGS, _WIDTH))
        self._agreement = np.zeros(_LAGS)
        self._lag = 2

    def update(self, heard: _Power, played: _Power) -> int:
        levels = np.log(np.stack([heard, played]) + _FLOOR)
        rise, self._last = levels - self._last, levels
        self._rises[1:], self._rises[0] = self._rises[:-1], rise[1].clip(-2, 2)
        self._agreement = 0.995 * self._agreement + (self._rises * rise[0].clip(-2, 2)).sum(axis=1)
        if self._agreement.max() > _CLEAR_PEAK * np.abs(self._agreement).mean():
            self._lag = int(self._agreement.argmax())
        return self._lag


class _Coupling:
    """How much of what is played comes back. A median, which a short interruption cannot sway."""

    def __init__(self) -> None:
        self._lesson: list[_Power] = []
        self._lessons: deque[_Power] = deque(maxlen=_MOST_LESSONS)
        self.gain: _Power | None = None
        self.heard = np.inf  # the microphone's power during most of the playback

    def learn(self, heard: _Power, played: _Power) -> None:
        self._lesson.append(np.stack([heard, played]))
        if len(self._lesson) < _LESSON:
            return
        self._lessons.append(np.mean(self._lesson, axis=0))
        self._lesson.clear()
        if len(self._lessons) >= _FEWEST_LESSONS:
            heards, playeds = np.stack(self._lessons, axis=1)
            self.gain = np.median(heards / (playeds + _FLOOR / _WIDTH), axis=0)
            self.heard = float(np.sort(heards.sum(axis=1))[len(heards) * 2 // 3])


class DoubleTalk:
    def __init__(self) -> None:
        self._room: deque[Samples] = deque(maxlen=300)
        self._noise: float | None = None
        self._recent = np.zeros((3, len(_WINDOW)))
        self._played = np.zeros((_LAGS + 2, _WIDTH))
        self._envelope = np.zeros(_WIDTH)
        self._delay, self._coupling = _Delay(), _Coupling()
        self._run = self._hold = self._frames = 0

    def hear_room(self, samples: Samples) -> None:
        """A frame from while nothing plays."""
        self._room.append(samples)
        self._noise, self._hold = None, 0

    def forget(self) -> None:
        self._delay, self._coupling = _Delay(), _Coupling()

    def judge(self, heard: Samples, cleaned: Samples, played: Samples) -> tuple[Samples, bool]:
        """The better of `heard` and `cleaned`, and whether it may be our own voice."""
        if self._noise is None:
            self._noise = self._measure_noise()
        self._recent = np.hstack([self._recent[:, FRAME_SAMPLES:], [heard, cleaned, played]])
        spectra = _spectra(self._recent)
        self._follow(heard=spectra[0], played=spectra[2])
        if self._coupling.gain is None:
            return cleaned, True
        if self._coupling.heard < 2 * self._noise:  # headphones, where cancelling only does harm
            self._note(user=spectra[0].sum() > _ABOVE_NOISE * self._noise)
            return heard, False
        echo = self._coupling.gain * self._envelope
        # An unsettled canceller can silence the user too, so it is left out where it is not needed.
        drowned = spectra[0].sum() > _DROWNED * max(echo.sum(), self._noise)
        unexplained = _unexplained(spectra[0], spectra[0 if drowned else 1], echo)
        self._note(user=unexplained > max(_SHARE * spectra[0].sum(), _ABOVE_NOISE * self._noise))
        return heard if drowned else cleaned, not self._hold

    def _note(self, *, user: bool) -> None:
        self._run = self._run + 1 if user else 0
        confirmed = self._run >= _CONFIRM or (user and self._hold > 0)
        self._hold = _HOLD if confirmed else max(0, self._hold - 1)

    def _measure_noise(self) -> float:
        """From the quietest moment, since the user was speaking for most of the time."""
        room = np.concatenate([np.zeros(0), *self._room])
        rows = room[len(room) % len(_WINDOW) :].reshape(-1, len(_WINDOW))
        return max(_FLOOR, 1.5 * _spectra(rows).sum(axis=1).min()) if len(rows) else _FLOOR

    def _follow(self, heard: _Power, played: _Power) -> None:
        self._played[1:], self._played[0] = self._played[:-1], played
        lag = self._delay.update(heard, played)
        arriving = self._played[max(0, lag - 1) : lag + 3].max(axis=0)
        self._envelope = np.maximum(arriving, self._envelope * _DECAY)
        self._frames += 1
        # What sounds like the user may be a louder echo, so it is learnt too, but slowly.
        wanted = not self._hold or self._frames % _DOUBTED_EVERY == 0
        if wanted and self._played[lag].sum() > _PLAYING:
            self._coupling.learn(heard, self._envelope)
