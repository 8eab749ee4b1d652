"""A turn as programs see it: its identity, its own events, and the ways to steer it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Generator
from itertools import count
from typing import Any
from weakref import WeakSet

from voiced.errors import VoicedError
from voiced.events import Event, TurnEnded
from voiced.request import Source
from voiced.session.inbox import Cancel, Decide, Inbox

_turn_ids = count(1)


class TurnEvents:
    """All events of one turn, kept so that every reader gets them from the first."""

    def __init__(self) -> None:
        self.turn_id = next(_turn_ids)
        self._events: list[Event] = []
        self._outcome: TurnEnded | VoicedError | None = None
        self._grown = asyncio.Event()

    def add(self, event: Event) -> None:
        self._events.append(event)
        self._grown.set()

    def end(self, outcome: TurnEnded | VoicedError) -> None:
        self._outcome = outcome
        self._grown.set()

    @property
    def error(self) -> VoicedError | None:
        return self._outcome if isinstance(self._outcome, VoicedError) else None

    async def read(self) -> AsyncIterator[Event]:
        position = 0
        while position < len(self._events) or not self._outcome:
            if position < len(self._events):
                yield self._events[position]
                position += 1
            else:
                await self._wait()
        yield await self.result()

    async def result(self) -> TurnEnded:
        while not self._outcome:
            await self._wait()
        if isinstance(self._outcome, VoicedError):
            raise self._outcome
        return self._outcome

    async def _wait(self) -> None:
        self._grown.clear()
        await self._grown.wait()


class TurnHandle:
    """Awaiting it gives the turn's `TurnEnded`, or raises the VoicedError that ended it."""

    def __init__(self, source: Source, events: TurnEvents, inbox: Inbox) -> None:
        self.id = events.turn_id
        self.source = source
        self._events = events
        self._inbox = inbox

    def __await__(self) -> Generator[Any, None, TurnEnded]:
        return self._events.result().__await__()

    @property
    def error(self) -> VoicedError | None:
        """What the turn has failed with, if it has."""
        return self._events.error

    def events(self) -> AsyncIterator[Event]:
        """This turn's events from its start. The last is `TurnEnded`, unless the turn fails."""
        return self._events.read()

    def cancel(self) -> None:
        """End the turn, or take it out of the queue. Harmless once it has ended."""
        self._inbox.post(Cancel(self.id))

    def approve(self, call_id: str) -> Awaitable[None]:
        """Allow the tool call that an `ApprovalRequested` event named."""
        return self._inbox.call(Decide(call_id, approved=True, turn_id=self.id))

    def decline(self, call_id: str) -> Awaitable[None]:
        return self._inbox.call(Decide(call_id, approved=False, turn_id=self.id))


class TurnFeed:
    """Hands each turn that starts to everyone who is iterating over the feed."""

    def __init__(self) -> None:
        self._readers: WeakSet[asyncio.Queue[TurnHandle | None]] = WeakSet()
        self._closed = False

    def add(self, handle: TurnHandle) -> None:
        for reader in self._readers:
            reader.put_nowait(handle)

    def close(self) -> None:
        self._closed = True
        for reader in self._readers:
            reader.put_nowait(None)

    def read(self) -> AsyncIterator[TurnHandle]:
        """The turns from this call on, however late the iteration begins."""
        reader: asyncio.Queue[TurnHandle | None] = asyncio.Queue()
        self._readers.add(reader)
        if self._closed:
            reader.put_nowait(None)
        return _until_none(reader)


async def _until_none(reader: asyncio.Queue[TurnHandle | None]) -> AsyncIterator[TurnHandle]:
    while handle := await reader.get():
        yield handle
