"""Everything that a turn shows or says goes through its gate, which starts shut."""

import asyncio
from bisect import bisect_left

from voiced.audio.base import AudioOutput, Playback
from voiced.events import Bus, Event
from voiced.pcm import Sound
from voiced.session.handle import TurnEvents

_RESAMPLER_DELAY_S = 0.02  # at most


class Gate:
    """Holds events and audio back until it opens. It can shut again, which pauses the audio."""

    def __init__(self, events: TurnEvents, bus: Bus, output: AudioOutput | None) -> None:
        self.sent_s = 0.0  # of audio
        self._events = events
        self._bus = bus
        self._output = output
        self._open = asyncio.Event()
        self._playing = asyncio.Event()
        self._held: list[Event | Sound] = []
        self._playback: Playback | None = None
        # For each sound: where it ends in the audio, in seconds, and in the reply's text.
        self._sound_ends: list[float] = [0.0]
        self._text_ends: list[int] = [0]

    def send(self, item: Event | Sound) -> None:
        if isinstance(item, Sound):
            self.sent_s += len(item.samples) / item.rate
            self._sound_ends.append(self.sent_s)
            self._text_ends.append(item.text_end)
        if self.is_open:
            self._deliver(item)
        else:
            self._held.append(item)

    def bypass(self, event: Event) -> None:
        """Publish an event at once, whether or not the gate is open."""
        self._events.add(event)
        self._bus.publish(event)

    def open(self) -> None:
        if self._playback:
            self._playback.resume()
        elif self._output:
            self._playback = self._output.play_turn(self._events.turn_id)
        self._open.set()
        for item in self._held:
            self._deliver(item)
        self._held.clear()

    def shut(self) -> None:
        self._open.clear()
        if self._playback:
            self._playback.pause()

    def close(self) -> None:
        """Shut for good, and drop what has not been heard."""
        self._open.clear()
        if self._playback:
            self._playback.stop()

    def drop_output(self) -> None:
        """From now on only events pass."""
        if self._playback:
            self._playback.stop()
        self._playback = None
        self._output = None

    @property
    def is_open(self) -> bool:
        return self._open.is_set()

    async def wait_until_open(self) -> None:
        await self._open.wait()

    async def first_sound(self) -> float:
        """When the first sample leaves the device, on the event loop's clock."""
        await self._playing.wait()
        assert self._playback
        return await self._playback.started()

    async def wait_until_heard(self) -> None:
        """Wait until all that was sent so far has been played."""
        await self.wait_until_open()
        while (left_s := self.sent_s - self.checked_played_s()) > _RESAMPLER_DELAY_S:
            if not self._output:  # it was dropped, so the rest will never be played
                return
            await asyncio.sleep(min(left_s, 0.1))

    async def drain(self) -> None:
        """Say that nothing more will be sent, and wait until the last sample has left."""
        await self.wait_until_open()
        if self._playback:
            await self._playback.drain()

    @property
    def played_s(self) -> float:
        return self._playback.played_s if self._playback else 0.0

    @property
    def has_played_all(self) -> bool:
        return not self._output or self.sent_s - self.played_s <= _RESAMPLER_DELAY_S

    def checked_played_s(self) -> float:
        """For those who wait on `played_s`: this raises if the speaker has gone."""
        if self._playback:
            self._playback.check()
        return self.played_s

    @property
    def characters_sent(self) -> int:
        return max(self._text_ends)

    @property
    def characters_heard(self) -> int:
        return self._text_ends[max(bisect_left(self._sound_ends, self.played_s) - 1, 0)]

    def _deliver(self, item: Event | Sound) -> None:
        if isinstance(item, Event):
            self.bypass(item)
        elif self._playback:
            self._playback.write(item)
            self._playing.set()
