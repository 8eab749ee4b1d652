"""Lets one session's turn have the models before other sessions do."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from voiced.events import Event, StateChanged
from voiced.pcm import Samples
from voiced.stt.base import STT, STTHints, STTStream, Transcription

LONGEST_WAIT_S = 10.0  # a dictation, or a slow tool, must not silence everyone else


class Priority:
    """Subscribe `observe` to the bus of the session that goes first, and give this to the others.

    They wait from the moment that session listens until its reply is heard.
    """

    def __init__(self) -> None:
        self._free = asyncio.Event()
        self._free.set()
        self._deadline = 0.0
        self._running: set[asyncio.Timeout] = set()

    def observe(self, event: Event) -> None:
        if not isinstance(event, StateChanged):
            return
        if event.state not in ("listening", "thinking"):
            self._free.set()
            return
        now = asyncio.get_running_loop().time()
        self._deadline = now + LONGEST_WAIT_S
        self._free.clear()
        while self._running:
            self._running.pop().reschedule(now)

    async def wait(self) -> None:
        if not self._free.is_set():
            with suppress(TimeoutError):
                async with asyncio.timeout_at(self._deadline):
                    await self._free.wait()

    async def run[Result](
        self, work: Callable[[], Awaitable[Result]], *, cancellable: bool
    ) -> Result:
        """Wait, then do the work. If it is cancellable, a turn stops it, and it starts again."""
        while True:
            await self.wait()
            scope = asyncio.timeout(None)
            try:
                async with scope:
                    if cancellable:
                        self._running.add(scope)
                    return await work()
            except TimeoutError:
                if not scope.expired():
                    raise
            finally:
                self._running.discard(scope)


class LowPrioritySTT(STT):
    def __init__(self, stt: STT, priority: Priority) -> None:
        self.cancellable = stt.cancellable
        self._stt = stt
        self._priority = priority

    async def transcribe(self, samples: Samples, hints: STTHints) -> Transcription:
        return await self.run(lambda: self._stt.transcribe(samples, hints))

    def stream(self) -> STTStream:
        return _LowPriorityStream(self, self._stt.stream())

    async def run[Result](self, work: Callable[[], Awaitable[Result]]) -> Result:
        return await self._priority.run(work, cancellable=self._stt.cancellable)


class _LowPriorityStream(STTStream):
    def __init__(self, stt: LowPrioritySTT, stream: STTStream) -> None:
        super().__init__(stt)
        self._run = stt.run
        self._stream = stream

    async def transcribe(self, samples: Samples, *, interim: bool) -> Transcription:
        return await self._run(lambda: self._stream.transcribe(samples, interim=interim))

    def needs_settling(self, length_s: float) -> bool:
        return self._stream.needs_settling(length_s)

    async def settle(self, samples: Samples) -> None:
        await self._run(lambda: self._stream.settle(samples))
