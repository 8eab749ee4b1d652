"""The typed events that logs, statistics, the desktop and programs observe.

`turn` is the id of the turn that an event belongs to.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from voiced.request import Source

log = logging.getLogger(__name__)

State = Literal["starting", "idle", "listening", "thinking", "speaking", "confirming", "muted"]
AT_REST: tuple[State, ...] = ("starting", "idle", "muted")
CacheOutcome = Literal["hit", "miss", "cold", "unknown"]


@dataclass(frozen=True)
class Event:
    def as_json(self) -> dict[str, Any]:
        return {"event": type(self).__name__, **asdict(self)}


@dataclass(frozen=True)
class StateChanged(Event):
    state: State


@dataclass(frozen=True)
class Level(Event):
    """The microphone's level, about ten times a second."""

    db: float


@dataclass(frozen=True)
class Transcript(Event):
    """What the user said in a turn that is being answered."""

    text: str
    turn: int = 0


@dataclass(frozen=True)
class Token(Event):
    """More of the reply, as the model wrote it."""

    text: str
    turn: int = 0


@dataclass(frozen=True)
class TurnEnded(Event):
    """`stages` holds milliseconds, in pipeline order, that add up to `latency_ms`."""

    transcript: str
    reply: str
    latency_ms: float | None  # None if nothing was heard
    first_token_ms: float | None = None  # None if no language model answered
    stages: dict[str, float] = field(default_factory=dict)
    interrupted: bool = False  # the reply was cut short
    model: str = ""
    cache: CacheOutcome = "unknown"
    cache_cause: str = ""
    stored: bool | None = None  # whether the reply cache had it; None if that was not asked
    truncated: bool = False  # the reply reached llm.max_tokens
    audio_ms: int = 0  # how much was played
    cut_in: bool | None = None  # whether a part was answered too soon; None unless silence ended it
    turn: int = 0
    source: Source = "speech"


@dataclass(frozen=True)
class ApprovalRequested(Event):
    """A tool call has been read back, and waits to be approved or declined by its id."""

    call_id: str
    read_back: str
    turn: int


@dataclass(frozen=True)
class ApprovalEnded(Event):
    """The call waits no longer: it was approved, declined, timed out, or its turn was cancelled."""

    call_id: str
    approved: bool
    turn: int


@dataclass(frozen=True)
class RingingStarted(Event):
    """A timer, an alarm or a reminder is due, whether or not it can be heard yet."""

    alert_id: str
    kind: str
    text: str


@dataclass(frozen=True)
class RingingEnded(Event):
    """It was stopped, snoozed or cancelled, or else missed. `text` says which alert it was."""

    alert_id: str
    text: str
    missed: bool


@dataclass(frozen=True)
class Failure(Event):
    """Something the user should know about, in one sentence with its remedy."""

    message: str


Subscriber = Callable[[Event], None]


class Bus:
    """Hands each event to every subscriber at once, on the event loop. Subscribers never block."""

    def __init__(self) -> None:
        self._subscribers: list[Subscriber] = []

    def publish(self, event: Event) -> None:
        for subscriber in tuple(self._subscribers):
            try:
                subscriber(event)
            except Exception:  # an observer must not break the turn it observes
                log.exception("A subscriber failed on %s", type(event).__name__)

    @contextmanager
    def subscribed(self, subscriber: Subscriber) -> Iterator[None]:
        self._subscribers.append(subscriber)
        try:
            yield
        finally:
            self._subscribers.remove(subscriber)

    async def until(self, condition: Callable[[], object]) -> None:
        """Wait until `condition` is true. It is checked after each event."""
        import asyncio  # here, because the socket's clients import this module

        published = asyncio.Event()
        with self.subscribed(lambda _: published.set()):
            while not condition():
                published.clear()
                await published.wait()
