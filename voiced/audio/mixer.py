"""Mixes playbacks block by block, and fades them. Runs in whichever process feeds the output."""

from collections import deque
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from voiced.pcm import Samples

FADE_S = 0.01

TrackAction = Literal["write", "finish", "pause", "resume", "stop"]


class TrackCommand(NamedTuple):
    """Tells a mixer what to do with one track. The first "write" creates the track."""

    track: int
    action: TrackAction
    samples: Samples | None = None


class TrackProgress(NamedTuple):
    """`length` samples of a track leave the device from `at` on."""

    track: int
    at: float
    length: int
    last: bool  # the track has ended


@dataclass
class _Track:
    queue: deque[Samples] = field(default_factory=deque)
    gain: float = 1.0
    begun: bool = False
    paused: bool = False
    stopped: bool = False
    finished: bool = False  # nothing more will be written

    @property
    def over(self) -> bool:
        return (self.stopped and not self.sounding) or (self.finished and not self.queue)

    @property
    def sounding(self) -> bool:
        return bool(self.queue) and (not self.paused or (self.begun and self.gain > 0))

    def apply(self, command: TrackCommand) -> None:
        if command.action == "write":
            if command.samples is not None and len(command.samples):
                self.queue.append(command.samples)
        elif command.action == "finish":
            self.finished = True
        else:
            self.paused = command.action != "resume"
            self.stopped = command.action == "stop"

    def take(self, length: int, fade_length: int) -> Samples:
        """Up to `length` queued samples, faded out after a pause and in after resuming."""
        if self.paused:
            length = min(length, round(self.gain * fade_length))
        parts = [np.zeros(0, np.float32)]
        while self.queue and length:
            head = self.queue.popleft()
            if len(head) > length:
                self.queue.appendleft(head[length:])
            parts.append(head[:length])
            length -= len(parts[-1])
        samples = np.concatenate(parts)
        if self.paused or self.gain < 1:
            steps = np.arange(1, len(samples) + 1) * (-1 if self.paused else 1)
            ramp = ((round(self.gain * fade_length) + steps) / fade_length).clip(0, 1)
            samples *= ramp.astype(np.float32)
            self.gain = float(ramp[-1])
        self.begun = True
        return samples


class Mixer:
    def __init__(self, rate: int) -> None:
        self._fade_length = round(FADE_S * rate)
        self._tracks: dict[int, _Track] = {}

    @property
    def has_work(self) -> bool:
        """Whether `render` would give sound or report progress."""
        return any(track.sounding or track.over for track in self._tracks.values())

    @property
    def empty(self) -> bool:
        return not self._tracks

    def apply(self, command: TrackCommand) -> None:
        if command.action == "write":
            self._tracks.setdefault(command.track, _Track())
        if track := self._tracks.get(command.track):
            track.apply(command)

    def render(self, length: int, at: float) -> tuple[Samples, list[TrackProgress]]:
        """The next block, which will leave the device at `at`, and each track's part in it."""
        block = np.zeros(length, np.float32)
        reports = []
        for number, track in list(self._tracks.items()):
            samples = track.take(length, self._fade_length) if track.sounding else block[:0]
            block[: len(samples)] += samples
            if len(samples) or track.over:
                reports.append(TrackProgress(number, at, len(samples), track.over))
            if track.over:
                del self._tracks[number]
        if reports:
            block = block.clip(-1, 1)
        return block, reports
