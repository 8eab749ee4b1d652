"""A microphone and a speaker made of recordings, at real-time pace on the event loop's clock."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from itertools import count
from pathlib import Path
from typing import Self

import numpy as np

from voiced.audio.files import WavWriter
from voiced.audio.mixer import Mixer, Order
from voiced.audio.playback import Playback, Playbacks
from voiced.errors import VoicedError
from voiced.pcm import FRAME_S, FRAME_SAMPLES, RATE, Frame, Samples

ROOM_NOISE = 10 ** (-70 / 20)  # no real microphone is digitally silent
OUT_RATE = 22_050  # that of most voices
_BLOCK = OUT_RATE // 100


class ReplaySource:
    def __init__(self) -> None:
        self._clips: deque[tuple[Samples, asyncio.Future[float]]] = deque()

    async def say(self, samples: Samples) -> float:
        """Wait until `frames` has delivered the clip; returns the time of its last sample."""
        delivered = asyncio.get_running_loop().create_future()
        self._clips.append((samples, delivered))
        return float(await delivered)

    def attend(self, closely: bool) -> None:
        """Frames always come one by one."""

    async def frames(self) -> AsyncIterator[Frame]:
        loop, noise = asyncio.get_running_loop(), np.random.default_rng(0)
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


class ReplaySink:
    """`out` gets each playback from its first sound to its last, stalls and pauses included."""

    def __init__(self, out: Path | None = None) -> None:
        self._wav = WavWriter(out, OUT_RATE) if out else None
        self._mixer = Mixer(OUT_RATE)
        self._playbacks = Playbacks(self._obey)
        self._player: asyncio.Task[None] | None = None

    def play(self) -> Playback:
        return self._playbacks.new(OUT_RATE)

    def close(self) -> None:
        if self._player:
            self._player.cancel()
        if self._wav:
            self._wav.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    def _obey(self, order: Order) -> None:
        self._mixer.obey(order)
        if self._mixer.has_work and (self._player is None or self._player.done()):
            self._player = asyncio.create_task(self._play())

    async def _play(self) -> None:
        loop = asyncio.get_running_loop()
        at, sounding = loop.time(), set[int]()
        while sounding or self._mixer.has_work:
            block, news = self._mixer.render(_BLOCK, at)
            sounding |= {progress.track for progress in news}
            sounding -= {progress.track for progress in news if progress.last}
            if not sounding:
                block = block[: max(progress.length for progress in news)]
            try:
                if self._wav:
                    self._wav.write(block)
            except VoicedError as error:
                self._mixer = Mixer(OUT_RATE)
                self._playbacks.fail(str(error))
                return
            self._playbacks.advance(news)
            at += len(block) / OUT_RATE
            await asyncio.sleep(at - loop.time())
