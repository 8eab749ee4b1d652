"""Voice activity detection with webrtcvad, Silero and band levels.

webrtcvad is a cheap first test, and Silero confirms. Both go on saying "speech" for 100 ms or more
after a word, so the exact edges come from levels in three bands. Both also miss quiet speech, so
they hear it amplified.
"""

from collections import deque

import numpy as np
import webrtcvad
from faster_whisper.vad import get_vad_model

from voiced.pcm import FRAME_SAMPLES, RATE, Frame, Samples, as_pcm16
from voiced.vad.base import SILENCE, VAD, VADResult

_HISTORY = 70  # frames from which the background level is taken
_GATE_HOLD = 30  # frames for which Silero goes on after webrtcvad's last speech
_BANDS = [2, 10, 30]  # lower edges in 100 Hz: voicing, formants, hiss
_MARGINS = np.array([11, 11, 11, 8])  # above the background, in dB
_TAPER = np.hanning(FRAME_SAMPLES).astype(np.float32)
_PEAK_DECAY_DB = 0.03  # per frame
_SILERO_WINDOW = 512
_SILERO_CONTEXT = 64
_AMPLIFIED_PEAK = 0.15
_MOST_GAIN = 15
_GAIN_RISE = 10 ** (0.06 / 20)  # per frame; slow enough that a pause in loud speech stays quiet


class SileroVAD(VAD):
    def __init__(self) -> None:
        self._gate = webrtcvad.Vad(0)
        self._gate_open_for = 0
        self._silero = _SileroModel()
        self._skipped: deque[tuple[Samples, float]] = deque(maxlen=_HISTORY)  # with its gain
        self._gain = float(_MOST_GAIN)
        self._levels = np.zeros((_HISTORY, len(_BANDS) + 1))
        self._power: Samples = np.zeros(len(_BANDS), np.float32)
        self._count = 0
        self._peak = -100.0
        self._probabilities: deque[float] = deque([0.0], maxlen=4)

    def skip(self, frame: Frame) -> None:
        """Keep the frame at almost no cost. `process` catches up on the latest ones."""
        allowed = _AMPLIFIED_PEAK / max(float(np.abs(frame.samples).max()), 1e-9)
        self._gain = max(min(self._gain * _GAIN_RISE, allowed, _MOST_GAIN), 1)
        self._skipped.append((frame.samples, self._gain))
        self._peak -= _PEAK_DECAY_DB * (1 if len(self._skipped) < _GATE_HOLD else 10)

    def reset(self) -> None:
        self._skipped.clear()
        self._silero = _SileroModel()
        self._probabilities.extend([0.0] * 4)

    def process(self, frame: Frame) -> VADResult:
        self.skip(frame)
        if self._gate.is_speech(as_pcm16(frame.samples * self._gain), RATE):
            self._gate_open_for = _GATE_HOLD
        elif self._gate_open_for:
            self._gate_open_for -= 1
        else:
            return SILENCE
        if len(self._skipped) == _HISTORY:  # with its state from before a gap, Silero misses words
            self._silero = _SileroModel()
        while self._skipped:
            levels = self._analyse(*self._skipped.popleft())
        known = self._levels[: self._count]
        floor = np.partition(known, len(known) // 10, axis=0)[len(known) // 10]
        above = levels > np.clip(floor + _MARGINS, self._peak - 30, self._peak - 14)
        loud = bool(above.any())
        speech = loud and max(self._probabilities) > 0.3
        vowel = speech and bool(above[-1])
        return VADResult(self._probabilities[-1], loud, speech, vowel)

    def _analyse(self, samples: Samples, gain: float) -> Samples:
        """Feed a frame to Silero. Returns each band's level, then the lower two's together."""
        power = np.add.reduceat(np.abs(np.fft.rfft(samples * _TAPER)) ** 2, _BANDS)
        steady = power + self._power  # over two frames
        self._power = power
        levels: Samples = 10 * np.log10(np.append(steady, steady[:2].sum()) + 1e-9)
        self._levels[self._count % _HISTORY] = levels
        self._count += 1
        self._peak = max(self._peak, float(levels.max()))
        self._probabilities.append(self._silero.process(samples * gain))
        return levels


class _SileroModel:
    """Runs Silero on a stream. faster-whisper's own wrapper forgets its state between calls."""

    def __init__(self) -> None:
        self._session = get_vad_model().session
        self._state = {name: np.zeros((1, 1, 128), np.float32) for name in "hc"}
        self._pending: Samples = np.zeros(_SILERO_CONTEXT, np.float32)
        self._probability = 0.0

    def process(self, samples: Samples) -> float:
        self._pending = np.concatenate([self._pending, samples])
        if len(self._pending) >= (size := _SILERO_CONTEXT + _SILERO_WINDOW):
            feed = {"input": self._pending[None, :size], **self._state}
            output, self._state["h"], self._state["c"] = self._session.run(None, feed)
            self._probability = output.item()
            self._pending = self._pending[_SILERO_WINDOW:]
        return self._probability
