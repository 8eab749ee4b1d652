"""All that a turn does to the world goes through its gate, which starts shut."""

import asyncio
from bisect import bisect_left

from voiced.audio.base import AudioOutput, Playback
from voiced.events import Bus, Event
from voiced.pcm import Sound

_HELD_BACK_S = 0.02  # at most, by a resampler that waits for more


class Gate:
    """Holds events and sound back until it opens. It can shut again, which pauses the sound."""

    def __init__(self, bus: Bus, sink: AudioOutput | None) -> None:
        self._bus = bus
        self._sink = sink
        self._open = asyncio.Event()
        self._sounding = asyncio.Event()
        self._waiting: list[Event | Sound] = []
        self._playback: Playback | None = None
        self._sound_ends: list[float] = [0.0]  # seconds into the reply
        self._text_ends: list[int] = [0]
        self.sent_s = 0.0

    def send(self, item: Event | Sound) -> None:
        if isinstance(item, Sound):
            self.sent_s += len(item.samples) / item.rate
            self._sound_ends.append(self.sent_s)
            self._text_ends.append(item.text_end)
        self._pass(item)

    def _pass(self, item: Event | Sound) -> None:
        if not self.is_open:
            self._waiting.append(item)
        elif isinstance(item, Event):
            self._bus.publish(item)
        elif self._playback:
            self._playback.write(item)
            self._sounding.set()

    def open(self) -> None:
        if self._playback:
            self._playback.resume()
        elif self._sink:
            self._playback = self._sink.play()
        self._open.set()
        waiting, self._waiting = self._waiting, []
        for item in waiting:
            self._pass(item)

    def shut(self) -> None:
        self._open.clear()
        if self._playback:
            self._playback.pause()

    def close(self) -> None:
        """For good: what has not been heard yet never will be."""
        self._open.clear()
        if self._playback:
            self._playback.stop()

    @property
    def is_open(self) -> bool:
        return self._open.is_set()

    async def opened(self) -> None:
        await self._open.wait()

    async def first_sound(self) -> float:
        await self._sounding.wait()
        assert self._playback
        return await self._playback.started()

    async def drained(self) -> None:
        await self.opened()
        if self._playback:
            await self._playback.drain()

    async def caught_up(self) -> None:
        """Wait until all that was sent so far has been heard."""
        await self.opened()
        while (left_s := self.sent_s - self.progress_s()) > _HELD_BACK_S:  # noqa: ASYNC110
            await asyncio.sleep(min(left_s, 0.1))

    def played_s(self) -> float:
        return self._playback.played_s if self._playback else 0.0

    def progress_s(self) -> float:
        """`played_s` for those who wait on it: it raises if the speaker has gone."""
        if self._playback:
            self._playback.check()
        return self.played_s()

    def characters_heard(self) -> int:
        return self._text_ends[max(bisect_left(self._sound_ends, self.played_s()) - 1, 0)]
