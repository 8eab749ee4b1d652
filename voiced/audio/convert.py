"""Converts streams of audio: to another sample rate, to mono, to frames, and free of DC offset."""

import av
import numpy as np

from voiced.pcm import FRAME_S, FRAME_SAMPLES, RATE, Frame, Samples

NO_SAMPLES: Samples = np.zeros(0, np.float32)

_DC_AVERAGE_S = 0.25
_DC_SHARE = 0.2  # of a channel's power
_SMALLEST_DC = 0.0005
_PCM16_STEPS = 32768


class Resampler:
    """FFmpeg's resampler, which holds back under a millisecond where others hold back tens."""

    def __init__(self, from_rate: int, to_rate: int) -> None:
        self.from_rate = from_rate
        self._resampler = av.AudioResampler("flt", "mono", to_rate)

    def __call__(self, samples: Samples) -> Samples:
        if not len(samples):
            return NO_SAMPLES
        row = np.ascontiguousarray(samples, np.float32)[None]
        frame = av.AudioFrame.from_ndarray(row, format="flt", layout="mono")
        frame.sample_rate = self.from_rate
        return self._convert(frame)

    def flush(self) -> Samples:
        """End the stream, and return the samples that were held back."""
        return self._convert(None)

    def _convert(self, frame: av.AudioFrame | None) -> Samples:
        parts = [part.to_ndarray()[0] for part in self._resampler.resample(frame)]
        return np.concatenate([NO_SAMPLES, *parts], dtype=np.float32)


class DcBlocker:
    """Subtracts each channel's recent mean, with no delay, once that has shown to be an offset.

    An offset hides speech from the VAD, and makes a dead channel look live to `Downmix`.
    Audio without one passes untouched.
    """

    def __init__(self, rate: int, channels: int) -> None:
        self._span = _DC_AVERAGE_S * rate
        self._averaged = 0.0
        self._mean = np.zeros(channels)
        self._power = np.zeros(channels)
        self._has_offset = False

    def __call__(self, interleaved: Samples) -> Samples:
        columns = interleaved.reshape(-1, len(self._mean))
        if not (length := len(columns)):
            return interleaved
        self._averaged = min(self._averaged + length, self._span)
        weight = min(length / self._averaged, 1)
        rows = np.ascontiguousarray(columns.T)  # sums along rows are many times quicker
        self._mean += weight * (rows.sum(axis=1) / length - self._mean)
        if not self._has_offset:
            power = np.einsum("it,it->i", rows, rows) / length
            self._power += weight * (power - self._power)
            dominant = self._mean**2 > np.maximum(_DC_SHARE * self._power, _SMALLEST_DC**2)
            self._has_offset = bool(dominant.any())
        if not self._has_offset:
            return interleaved
        # In whole steps, so that digital silence stays exactly that.
        offset = np.rint(self._mean * _PCM16_STEPS) / _PCM16_STEPS
        centred: Samples = interleaved - np.tile(offset.astype(np.float32), length)
        return centred


class Downmix:
    """Averages channels, without a dead one halving the sound or an inverted one cancelling it."""

    def __init__(self, channels: int) -> None:
        self._covariance = np.zeros((channels, channels))

    def __call__(self, interleaved: Samples) -> Samples:
        if len(self._covariance) == 1:
            return interleaved
        columns = interleaved.reshape(-1, len(self._covariance))
        self._covariance += np.einsum("ti,tj->ij", columns, columns)  # BLAS would wake its pool
        power = self._covariance.diagonal()
        loudest = power.argmax()
        inverted = self._covariance[loudest] < -0.5 * np.sqrt(power * power[loudest])
        live = np.count_nonzero(power >= power[loudest] / 100)
        weights = (np.where(inverted, -1, 1) / live).astype(np.float32)
        mono: Samples = np.einsum("ti,i->t", columns, weights)
        return mono


class Framer:
    """Converts one stream of 16-bit PCM to 16 kHz mono, and cuts it into frames."""

    def __init__(self, rate: int, channels: int) -> None:
        self._block_dc = DcBlocker(rate, channels)
        self._downmix = Downmix(channels)
        self._resample = Resampler(rate, RATE)
        self._rest = NO_SAMPLES
        self._at = 0.0

    def __call__(self, pcm: bytes, at: float) -> list[Frame]:
        """`at` is when the last sample was captured."""
        samples = np.frombuffer(pcm, np.int16) * np.float32(1 / _PCM16_STEPS)
        mono = self._downmix(self._block_dc(samples))
        samples = np.concatenate([self._rest, self._resample(mono)])
        frames = []
        for end in range(FRAME_SAMPLES, len(samples) + 1, FRAME_SAMPLES):
            self._at = max(at - (len(samples) - end) / RATE, self._at + FRAME_S / 10)
            frames.append(Frame(samples[end - FRAME_SAMPLES : end], self._at))
        self._rest = samples[len(frames) * FRAME_SAMPLES :]
        return frames
