"""A session's queue, and the messages in it. Only the session's own task reads it."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from voiced.errors import NotReadyError, VoicedError
from voiced.pcm import Frame
from voiced.request import DEFAULT_OPTIONS, Request, TurnOptions

if TYPE_CHECKING:
    from voiced.responses.base import Response
    from voiced.session.agent_turn.approvals import Approval
    from voiced.session.agent_turn.turn import AgentTurn
    from voiced.session.handle import TurnEvents

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class KeyMoved:
    action: Literal["press", "release", "release_unsure", "toggle"]
    at: float
    options: TurnOptions = DEFAULT_OPTIONS


@dataclass(frozen=True)
class SetOptions:
    """Replace the options of the utterance being heard."""

    options: TurnOptions


@dataclass(frozen=True)
class Submit:
    """Queue a turn that was not spoken. Without a response, the router chooses one."""

    request: Request
    events: TurnEvents
    response: Response | None = None


@dataclass(frozen=True)
class Cancel:
    turn_id: int


@dataclass(frozen=True)
class Decide:
    """Approve or decline a tool call. None stands for the only one that is waiting."""

    call_id: str | None
    approved: bool
    turn_id: int | None = None


@dataclass(frozen=True)
class Interrupt:
    """End what is being heard or said. Silent and queued turns go on."""


@dataclass(frozen=True)
class Stop:
    """End every turn."""


@dataclass(frozen=True)
class StopRinging:
    """None stands for every alert that has been heard."""

    alert_id: str | None = None
    snooze: bool = False


@dataclass(frozen=True)
class ClearHistory:
    pass


@dataclass(frozen=True)
class SetMuted:
    muted: bool


@dataclass(frozen=True)
class AdjustVoice:
    volume: float
    rate: float


@dataclass(frozen=True)
class Steer:
    """One of `Steering`'s steps, which the session's task takes like any other."""

    step: Callable[[], object]


@dataclass(frozen=True)
class RecognitionDone:
    task: asyncio.Task[Any]


@dataclass(frozen=True)
class FirstSound:
    turn: AgentTurn
    at: float


@dataclass(frozen=True)
class ApprovalNeeded:
    approval: Approval


@dataclass(frozen=True)
class TurnDone:
    turn: AgentTurn


@dataclass(frozen=True)
class Tick:
    """Lets time-outs expire while no frames come."""


UserMessage = Frame | KeyMoved | SetOptions | RecognitionDone
TurnMessage = Submit | Cancel | Decide | FirstSound | ApprovalNeeded | TurnDone
ControlMessage = Interrupt | Stop | StopRinging | ClearHistory | SetMuted | AdjustVoice | Tick
SessionMessage = UserMessage | TurnMessage | ControlMessage | Steer


class Inbox:
    def __init__(self) -> None:
        self._queue: asyncio.Queue[tuple[SessionMessage, asyncio.Future[Any] | None]]
        self._queue = asyncio.Queue()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._refusal = "voiced is still loading its models; try again in a moment."
        self.is_open = False

    @property
    def is_empty(self) -> bool:
        return self._queue.empty()

    def open(self) -> None:
        self.is_open = True

    async def close(self) -> None:
        """Refuse whatever is left or comes later, and wait for the watched tasks to end."""
        self.is_open = False
        self._refusal = "The session has ended; if the daemon is reloading, try again soon."
        while not self._queue.empty():
            _, outcome = self._queue.get_nowait()
            if outcome and not outcome.done():
                outcome.set_exception(NotReadyError(self._refusal))
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def post(self, message: SessionMessage) -> None:
        if self.is_open:
            self._queue.put_nowait((message, None))

    def call(self, message: SessionMessage) -> asyncio.Future[Any]:
        """Post a message. The future gives its result or its error, and need not be awaited."""
        outcome = _new_outcome()
        if self.is_open:
            self._queue.put_nowait((message, outcome))
        else:
            outcome.set_exception(NotReadyError(self._refusal))
        return outcome

    def post_when_done(self, task: asyncio.Task[Any], message: SessionMessage) -> None:
        def done(_: object) -> None:
            self._tasks.discard(task)
            if not task.cancelled():
                task.exception()  # the receiver may have lost interest, and asyncio would log it
            self.post(message)

        self._tasks.add(task)
        task.add_done_callback(done)

    async def get(self) -> tuple[SessionMessage, asyncio.Future[Any] | None]:
        return await self._queue.get()


def outcome_of(action: Callable[[], object]) -> asyncio.Future[Any]:
    """Like `Inbox.call`, for what is done at once because no task reads the inbox."""
    outcome = _new_outcome()
    try:
        settle(outcome, action())
    except VoicedError as error:
        outcome.set_exception(error)
    return outcome


def settle(outcome: asyncio.Future[Any], result: object) -> None:
    """Give a call its result. A result that is a future gives its own, once it has one."""
    if isinstance(result, asyncio.Future):
        result.add_done_callback(lambda _: _pass_on(result, outcome))
    elif not outcome.done():
        outcome.set_result(result)


def _pass_on(work: asyncio.Future[Any], outcome: asyncio.Future[Any]) -> None:
    if work.cancelled():
        outcome.cancel()
    elif not (error := work.exception()):
        settle(outcome, work.result())
    elif not outcome.done():
        outcome.set_exception(error)


def _new_outcome() -> asyncio.Future[Any]:
    outcome = asyncio.get_running_loop().create_future()
    outcome.add_done_callback(_log_refusal)
    return outcome


def _log_refusal(outcome: asyncio.Future[Any]) -> None:
    if not outcome.cancelled() and (error := outcome.exception()):
        log.info("Refused: %s", error)
