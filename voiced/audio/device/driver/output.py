"""Feeds the speaker from a mixer, and keeps its stream open only while it is needed."""

import threading
import time
from collections import deque
from statistics import median
from typing import Any

from voiced.audio.device.driver.stream import STALLED_S, DriverContext, set_watchdog
from voiced.audio.device.protocol import DriverConfig, PlayedAudio
from voiced.audio.mixer import Mixer, TrackCommand, TrackProgress
from voiced.pcm import Samples

_PERIOD_S = 0.005
_SILENT_FILL_S = 0.01  # running dry in silence is not heard, and a reply has to queue behind this
_WARM_UP_S = 0.03  # the start of a new stream can be lost
_LINGER_S = 1.0
_BLOCKS_PER_REPORT = 4


class OutputLoop:
    def __init__(self, context: DriverContext, config: DriverConfig) -> None:
        self._context = context
        self._config = config
        self._mixer = Mixer(context.device.rate)
        self._mixer_changed = threading.Condition()
        self._full_leads: deque[float] = deque(maxlen=9)  # output delays with a full buffer
        self._filled_s = 0.0
        self._returned_at = 0.0
        self._sounded_at = 0.0
        self._sounding: set[int] = set()
        self._reports: list[TrackProgress] = []
        self._blocks: list[bytes] = []
        self._unreported = 0

    def run(self) -> None:
        stream = None
        low_latency = False
        needed_at = 0.0
        set_watchdog(0)
        while True:
            message = self._context.receive(_LINGER_S if stream else None)
            if isinstance(message, TrackCommand):
                with self._mixer_changed:
                    self._mixer.apply(message)
                    self._mixer_changed.notify()
            elif message:
                low_latency = message.low_latency
            if low_latency or not self._mixer.empty:
                needed_at = time.monotonic()
                if not stream:
                    self._full_leads.clear()
                    self._filled_s = 0.0
                    stream = self._context.open_stream(
                        _PERIOD_S, self._config.buffer_s, dtype="float32", callback=self._fill
                    )
            elif stream and time.monotonic() - needed_at >= _LINGER_S + self._config.buffer_s:
                stream.close()
                stream = None
                set_watchdog(0)

    def _fill(self, out: Samples, length: int, times: Any, status: Any) -> None:
        """PortAudio's callback, on its own thread."""
        now = time.monotonic()
        self._filled_s += _PERIOD_S
        if self._filled_s > 2 * self._config.buffer_s:  # so the device has begun to take sound
            set_watchdog(STALLED_S)
        if self._filled_s < _WARM_UP_S:
            out.fill(0)
            return
        lead = max(0.0, times.outputBufferDacTime - times.currentTime)
        if status.output_underflow:
            self._full_leads.clear()
        elif now - self._returned_at > _PERIOD_S / 2:  # PortAudio had to wait for room
            self._full_leads.append(lead)
        with self._mixer_changed:
            self._mixer_changed.wait_for(lambda: self._mixer.has_work, self._time_to_spare(lead))
            block, reports = self._mixer.render(length, now + lead)
        out[:] = block[:, None]
        self._report(block, reports, now + lead)
        self._returned_at = time.monotonic()

    def _report(self, block: Samples, reports: list[TrackProgress], at: float) -> None:
        """Report progress a few blocks at a time, since each message takes the parent's GIL."""
        tracks = {progress.track for progress in reports if not progress.last}
        started_or_ended = tracks != self._sounding or len(tracks) < len(reports)
        self._sounding = tracks
        self._reports += reports
        if reports:
            self._sounded_at = at
        if self._config.report_played and at < self._sounded_at + _LINGER_S:
            self._blocks.append(block.tobytes())
        self._unreported += 1
        if started_or_ended or self._unreported == _BLOCKS_PER_REPORT:
            if self._reports:
                self._context.send(self._reports)
            if self._blocks:
                began = at - (len(self._blocks) - 1) * _PERIOD_S
                self._context.send(PlayedAudio(b"".join(self._blocks), began))
            self._blocks = []
            self._reports = []
            self._unreported = 0

    def _time_to_spare(self, lead: float) -> float:
        """How long to wait for sound before writing silence, which a reply would queue behind."""
        if len(self._full_leads) != self._full_leads.maxlen:
            return 0
        fill = self._config.buffer_s - _PERIOD_S - (median(self._full_leads) - lead)
        return max(0, min(fill - _SILENT_FILL_S, 2 * _PERIOD_S))
