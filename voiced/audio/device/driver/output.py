"""Inside a driver: feeds the speaker from a mixer."""

import threading
import time
from collections import deque
from statistics import median
from typing import Any

from voiced.audio.device.driver.stream import STALLED_S, Port, within
from voiced.audio.device.protocol import Job, Played
from voiced.audio.mixer import Mixer, Order, Progress
from voiced.pcm import Samples

_PERIOD_S = 0.005
_SILENT_FILL_S = 0.01  # running dry in silence is not heard, and a reply has to queue behind this
_WAKING_S = 0.03  # the start of a new stream can be lost
_LINGER_S = 1.0
_BLOCKS_A_REPORT = 4


class Output:
    def __init__(self, port: Port, job: Job) -> None:
        self._port, self._job = port, job
        self._mixer = Mixer(port.device.rate)
        self._ordered = threading.Condition()
        self._full_leads: deque[float] = deque(maxlen=9)
        self._filled_s = self._returned_at = self._sounded_at = 0.0
        self._sounding: set[int] = set()
        self._news: list[Progress] = []
        self._blocks: list[bytes] = []
        self._unreported = 0

    def run(self) -> None:
        stream, closely, needed_at = None, False, 0.0
        within(0)
        while True:
            message = self._port.receive(_LINGER_S if stream else None)
            if isinstance(message, Order):
                with self._ordered:
                    self._mixer.obey(message)
                    self._ordered.notify()
            elif message:
                closely = message.closely
            if closely or not self._mixer.empty:
                needed_at = time.monotonic()
                if not stream:
                    self._full_leads.clear()
                    self._filled_s = 0.0
                    stream = self._port.open(
                        _PERIOD_S, self._job.buffer_s, dtype="float32", callback=self._fill
                    )
            elif stream and time.monotonic() - needed_at >= _LINGER_S + self._job.buffer_s:
                stream.close()
                stream = None
                within(0)

    def _fill(self, out: Samples, length: int, times: Any, status: Any) -> None:
        now = time.monotonic()
        self._filled_s += _PERIOD_S
        if self._filled_s > 2 * self._job.buffer_s:  # so the device has begun to take sound
            within(STALLED_S)
        if self._filled_s < _WAKING_S:
            out.fill(0)
            return
        lead = max(0.0, times.outputBufferDacTime - times.currentTime)
        if status.output_underflow:
            self._full_leads.clear()
        elif now - self._returned_at > _PERIOD_S / 2:  # PortAudio had to wait for room
            self._full_leads.append(lead)
        with self._ordered:
            self._ordered.wait_for(lambda: self._mixer.has_work, self._time_to_spare(lead))
            block, news = self._mixer.render(length, now + lead)
        out[:] = block[:, None]
        self._report(block, news, now + lead)
        self._returned_at = time.monotonic()

    def _report(self, block: Samples, news: list[Progress], at: float) -> None:
        """A few blocks at a time, since each message takes the daemon's GIL from a model."""
        tracks = {progress.track for progress in news if not progress.last}
        changed, self._sounding = tracks != self._sounding or len(tracks) < len(news), tracks
        self._news += news
        if news:
            self._sounded_at = at
        if self._job.report_played and at < self._sounded_at + _LINGER_S:
            self._blocks.append(block.tobytes())
        self._unreported += 1
        if changed or self._unreported == _BLOCKS_A_REPORT:
            if self._news:
                self._port.send(self._news)
            if self._blocks:
                began = at - (len(self._blocks) - 1) * _PERIOD_S
                self._port.send(Played(b"".join(self._blocks), began))
            self._blocks, self._news, self._unreported = [], [], 0

    def _time_to_spare(self, lead: float) -> float:
        """How long silence can wait. The buffer stays nearly empty until there is sound."""
        if len(self._full_leads) != self._full_leads.maxlen:
            return 0
        fill = self._job.buffer_s - _PERIOD_S - (median(self._full_leads) - lead)
        return max(0, min(fill - _SILENT_FILL_S, 2 * _PERIOD_S))
