"""Playbacks that send commands to a mixer, which may be in another process, and follow it."""

import asyncio
import math
from collections.abc import Callable
from itertools import count

from voiced.audio import cues
from voiced.audio.base import Playback
from voiced.audio.convert import NO_SAMPLES, Resampler
from voiced.audio.mixer import TrackAction, TrackCommand, TrackProgress
from voiced.errors import VoicedError
from voiced.pcm import Samples, Sound


class MixerPlayback(Playback):
    """One track of a mixer."""

    def __init__(self, rate: int, send: Callable[[TrackAction, Samples | None], None]) -> None:
        self._rate = rate
        self._send = send
        self._resampler: Resampler | None = None
        self._begun = asyncio.Event()
        self._ended = asyncio.Event()
        self._first_at: float | None = None
        self._last_at = 0.0
        self._fault: str | None = None
        self._stopped = False
        self._played_s = 0.0
        self.is_speech = False  # it holds more than a short cue

    def write(self, sound: Sound) -> None:
        if sound is not cues.LISTENING and sound is not cues.FAILURE:
            self.is_speech = True
        if self._resampler is None or self._resampler.from_rate != sound.rate:
            self._flush()
            self._resampler = Resampler(sound.rate, self._rate)
        self._command("write", self._resampler(sound.samples))

    async def started(self) -> float:
        """Returns as soon as the time is known. A playback with no sound starts when it ends."""
        await self._begun.wait()
        if self._first_at is None and self._fault:
            raise VoicedError(self._fault)
        return self._last_at if self._first_at is None else self._first_at

    async def drain(self) -> None:
        self._flush()
        self._command("finish")
        await self._ended.wait()
        self.check()
        await asyncio.sleep(self._last_at - asyncio.get_running_loop().time())

    def check(self) -> None:
        if self._fault:
            raise VoicedError(self._fault)

    def pause(self) -> None:
        self._command("pause")

    def resume(self) -> None:
        self._command("resume")

    def stop(self) -> None:
        self._command("stop")
        self._stopped = True

    @property
    def played_s(self) -> float:
        return self._played_s

    def advance(self, progress: TrackProgress) -> None:
        self._played_s += progress.length / self._rate
        self._last_at = progress.at + progress.length / self._rate
        if progress.length and self._first_at is None:
            self._first_at = progress.at
        self._begun.set()
        if progress.last:
            self._ended.set()

    def fail(self, fault: str) -> None:
        self._fault = None if self._stopped else fault
        self._begun.set()
        self._ended.set()

    def _flush(self) -> None:
        if self._resampler:
            self._command("write", self._resampler.flush())
            self._resampler = None

    def _command(self, action: TrackAction, samples: Samples | None = None) -> None:
        if not self._stopped and not self._ended.is_set():
            self._send(action, samples)


class PlaybackTracker:
    """Creates one mixer's playbacks, and passes its progress and faults on to them."""

    def __init__(self, send: Callable[[TrackCommand], None]) -> None:
        self._send = send
        self._numbers = count()
        self._open: dict[int, MixerPlayback] = {}
        self.spoke_at = -math.inf  # when the latest block of speech leaves the device

    def new(self, rate: int) -> Playback:
        track = next(self._numbers)
        playback = MixerPlayback(
            rate, lambda action, samples: self._send(TrackCommand(track, action, samples))
        )
        self._open[track] = playback
        # An empty write lets the device wake before there is sound.
        self._send(TrackCommand(track, "write", NO_SAMPLES))
        return playback

    def advance(self, reports: list[TrackProgress]) -> None:
        for progress in reports:
            playback = self._open[progress.track]
            playback.advance(progress)
            if playback.is_speech:
                self.spoke_at = progress.at
            if progress.last:
                del self._open[progress.track]

    def fail(self, fault: str) -> None:
        while self._open:
            self._open.popitem()[1].fail(fault)
