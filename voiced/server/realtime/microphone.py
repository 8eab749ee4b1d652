"""A client's audio as a session's input, however fast and in whatever pieces it comes."""

import asyncio
import math
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress

from voiced.audio.base import AudioInput
from voiced.audio.convert import Framer
from voiced.pcm import FRAME_S, Frame
from voiced.server.realtime.formats import Format

GAP_S = 0.25  # audio that is this late has stopped, and silence stands in for it
_LONGEST_PIECE_S = 0.5  # no client that sends in real time holds audio back for longer
_FASTEST = 50  # times real time, so that a flood of audio leaves the cores to others
_CATCHING_UP = 1.2  # times real time, for a client whose packets stay late
_BLOCK_BYTES = 4800
_INSTANT_S = 1e-6


class SocketInput(AudioInput):
    """Frames are dated by their arrival, so a pause is as long as the session has waited.

    A packet that is merely late makes no pause: its frames follow on from the last ones.
    """

    def __init__(self) -> None:
        self.position_s = 0.0  # in all the audio that was appended
        self._loop = asyncio.get_running_loop()
        self._queue: asyncio.Queue[Frame] = asyncio.Queue(1)
        self._format = Format()
        self._framer = Framer(self._format.rate, 1)
        self._odd_byte = b""
        self._at = -math.inf
        self._positions: deque[tuple[float, float]] = deque(maxlen=3000)  # by frames' times
        self._fills_gaps = True
        self._is_in_turn = False
        self._filling: asyncio.TimerHandle | None = None

    @property
    def is_full_duplex(self) -> bool:
        return True  # the client cancels its own echo

    def configure(self, audio_format: Format, *, fills_gaps: bool) -> None:
        self._fills_gaps = fills_gaps
        if audio_format != self._format:
            self._format = audio_format
            self.clear()

    def clear(self) -> None:
        """Drop what is left of the last frame."""
        self._framer = Framer(self._format.rate, 1)
        self._odd_byte = b""

    def set_low_latency(self, on: bool) -> None:
        self._is_in_turn = on

    async def frames(self) -> AsyncIterator[Frame]:
        try:
            while True:
                yield await self._queue.get()
                self._queue.task_done()
        finally:
            self._stop_filling()

    async def append(self, audio: bytes) -> None:
        """Returns once the session has it all, so nothing piles up and later events come after."""
        if not audio:
            return
        self._stop_filling()
        pcm = self._odd_byte + self._format.decode(audio)
        whole = len(pcm) - len(pcm) % 2
        self._odd_byte = pcm[whole:]
        length_s = whole / 2 / self._format.rate
        await self._feed(pcm[:whole], length_s)
        self.position_s += length_s
        self._filling = self._loop.call_later(GAP_S + min(length_s, _LONGEST_PIECE_S), self._fill)

    async def flush(self) -> None:
        """Push out what is left of the last frame."""
        self._odd_byte = b""
        await self._feed(self._silence(2 * FRAME_S), 0)

    def position_ms(self, at: float) -> int:
        """Where the frame of that time lies in the client's audio."""
        earlier = (position_s for time, position_s in reversed(self._positions) if time <= at)
        return round(1000 * next(earlier, self._positions[0][1] if self._positions else 0))

    async def _feed(self, pcm: bytes, length_s: float) -> None:
        arrived_at = self._loop.time()
        fed_s = 0.0
        for start in range(0, len(pcm), _BLOCK_BYTES):
            for frame in self._framer(pcm[start : start + _BLOCK_BYTES], arrived_at):
                fed_s = min(fed_s + FRAME_S, length_s)
                at = arrived_at - min(length_s - fed_s, _LONGEST_PIECE_S)
                if at - self._at < GAP_S:
                    at = min(at, self._at + _CATCHING_UP * FRAME_S)
                self._at = max(at, self._at + _INSTANT_S)
                self._positions.append((self._at, self.position_s + fed_s))
                await self._queue.put(Frame(frame.samples, self._at))
            if fed_s > _LONGEST_PIECE_S:
                await asyncio.sleep(arrived_at + fed_s / _FASTEST - self._loop.time())
        await self._queue.join()

    def _fill(self) -> None:
        """Without frames, no silence would ever end the turn."""
        self._filling = None
        if self._fills_gaps and self._is_in_turn:
            self._at = self._loop.time()
            for frame in self._framer(self._silence(FRAME_S), self._at):
                with suppress(asyncio.QueueFull):
                    self._queue.put_nowait(Frame(frame.samples, self._at))
            self._filling = self._loop.call_later(FRAME_S, self._fill)

    def _silence(self, length_s: float) -> bytes:
        return bytes(2 * round(length_s * self._format.rate))

    def _stop_filling(self) -> None:
        if self._filling:
            self._filling.cancel()
        self._filling = None
