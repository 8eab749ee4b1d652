"""Audio input from recordings and output to a file, on the event loop's clock."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from itertools import count
from pathlib import Path
from typing import Self

import numpy as np

from voiced.audio.base import AudioInput, AudioOutput, Playback
from voiced.audio.mixer import Mixer, TrackCommand, TrackProgress
from voiced.audio.playback import PlaybackTracker
from voiced.audio.writers import open_writer
from voiced.errors import VoicedError
from voiced.pcm import FRAME_S, FRAME_SAMPLES, RATE, Frame, Samples

ROOM_NOISE = 10 ** (-70 / 20)  # no real microphone is digitally silent
OUT_RATE = 22_050  # that of most voices
_BLOCK = OUT_RATE // 100


class ReplayInput(AudioInput):
    """Gives faint room noise in real time, and the clips that are passed to `say`."""

    def __init__(self) -> None:
        self._clips: deque[tuple[Samples, asyncio.Future[float]]] = deque()

    @property
    def is_full_duplex(self) -> bool:
        return True

    async def say(self, samples: Samples) -> float:
        """Wait until `frames` has delivered the clip; returns the time of its last sample."""
        delivered = asyncio.get_running_loop().create_future()
        self._clips.append((samples, delivered))
        return float(await delivered)

    async def frames(self) -> AsyncIterator[Frame]:
        loop = asyncio.get_running_loop()
        noise = np.random.default_rng(0)
        start = loop.time()
        for number in count(1):
            at = start + number * FRAME_S
            samples = noise.standard_normal(FRAME_SAMPLES, np.float32) * np.float32(ROOM_NOISE)
            # A clip begins with the first frame that starts after `say`.
            speaking = bool(self._clips)
            await asyncio.sleep(at - loop.time())
            if not speaking:
                yield Frame(samples, at)
                continue
            clip, delivered = self._clips.popleft()
            samples[: len(clip)] = clip[:FRAME_SAMPLES]
            if len(clip) > FRAME_SAMPLES and not delivered.cancelled():
                self._clips.appendleft((clip[FRAME_SAMPLES:], delivered))
            elif not delivered.cancelled():
                delivered.set_result(at - FRAME_S + len(clip) / RATE)
            yield Frame(samples, at)


class ReplayOutput(AudioOutput):
    """Writes what is played to the file `out`, if there is one.

    In real time, each playback is written from its first sound to its last, stalls and pauses
    included. With `realtime=False`, sound counts as played as soon as it is written, and only
    sound is written, so playbacks that overlap are not mixed.
    """

    def __init__(self, out: Path | str | None = None, *, realtime: bool = True) -> None:
        self._realtime = realtime
        self._writer = open_writer(out, OUT_RATE) if out else None
        self._mixer = Mixer(OUT_RATE)
        self._playbacks = PlaybackTracker(self._apply)
        self._player: asyncio.Task[None] | None = None

    def play(self) -> Playback:
        return self._playbacks.new(OUT_RATE)

    def close(self) -> None:
        if self._player:
            self._player.cancel()
        if self._writer:
            self._writer.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    def _apply(self, command: TrackCommand) -> None:
        self._mixer.apply(command)
        if not self._realtime:
            self._play_at_once()
        elif self._mixer.has_work and (self._player is None or self._player.done()):
            self._player = asyncio.create_task(self._play_in_real_time())

    def _play_at_once(self) -> None:
        while self._mixer.has_work:
            block, reports = self._mixer.render(OUT_RATE, asyncio.get_running_loop().time())
            self._deliver(_without_padding(block, reports), reports)

    async def _play_in_real_time(self) -> None:
        loop = asyncio.get_running_loop()
        at = loop.time()
        sounding: set[int] = set()
        while sounding or self._mixer.has_work:
            block, reports = self._mixer.render(_BLOCK, at)
            sounding |= {progress.track for progress in reports}
            sounding -= {progress.track for progress in reports if progress.last}
            if not sounding:
                block = _without_padding(block, reports)
            if not self._deliver(block, reports):
                return
            at += len(block) / OUT_RATE
            await asyncio.sleep(at - loop.time())

    def _deliver(self, block: Samples, reports: list[TrackProgress]) -> bool:
        """Write a block and report its progress. If writing fails, so does every playback."""
        try:
            if self._writer:
                self._writer.write(block)
        except VoicedError as error:
            self._mixer = Mixer(OUT_RATE)
            self._playbacks.fail(str(error))
            return False
        self._playbacks.advance(reports)
        return True


def _without_padding(block: Samples, reports: list[TrackProgress]) -> Samples:
    return block[: max(progress.length for progress in reports)]
