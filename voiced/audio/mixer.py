"""Mixes playbacks block by block, and fades them. Runs wherever the speaker is fed."""

from collections import deque
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from voiced.pcm import Samples

FADE_S = 0.01

Verb = Literal["write", "finish", "pause", "resume", "stop"]


class Order(NamedTuple):
    track: int
    verb: Verb
    samples: Samples | None = None


class Progress(NamedTuple):
    """`length` samples of a track leave the device from `at` on."""

    track: int
    at: float
    length: int
    last: bool


@dataclass
class _Track:
    queue: deque[Samples] = field(default_factory=deque)
    gain: float = 1.0
    begun: bool = False
    paused: bool = False
    stopped: bool = False
    finished: bool = False

    @property
    def over(self) -> bool:
        return (self.stopped and not self.sounding) or (self.finished and not self.queue)

    @property
    def sounding(self) -> bool:
        return bool(self.queue) and (not self.paused or (self.begun and self.gain > 0))

    def take(self, length: int, fade_length: int) -> Samples:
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
        """Whether `render` would give sound or news."""
        return any(track.sounding or track.over for track in self._tracks.values())

    @property
    def empty(self) -> bool:
        return not self._tracks

    def obey(self, order: Order) -> None:
        if order.verb == "write":
            track = self._tracks.setdefault(order.track, _Track())
            if order.samples is not None and len(order.samples):
                track.queue.append(order.samples)
        elif known := self._tracks.get(order.track):
            if order.verb == "finish":
                known.finished = True
            else:
                known.paused = order.verb != "resume"
                known.stopped = order.verb == "stop"

    def render(self, length: int, at: float) -> tuple[Samples, list[Progress]]:
        """The next block, which will leave the device at `at`."""
        block, news = np.zeros(length, np.float32), []
        for number, track in list(self._tracks.items()):
            samples = track.take(length, self._fade_length) if track.sounding else block[:0]
            block[: len(samples)] += samples
            if len(samples) or track.over:
                news.append(Progress(number, at, len(samples), track.over))
            if track.over:
                del self._tracks[number]
        return block.clip(-1, 1) if news else block, news
