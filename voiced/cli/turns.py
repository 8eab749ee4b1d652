"""Follows a command's turn to its end, be it in the daemon or in this process."""

import asyncio
import signal
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any, Protocol

from voiced.control import remote_turn
from voiced.control.address import NoDaemonError
from voiced.errors import NotReadyError, VoicedError
from voiced.events import Event, TurnEnded

# The settings that decide how a text is spoken.
SPEECH_SETTINGS = ("speak", "audio.output", "audio.buffer_ms", "listen.language", "speed")


class AnyTurn(Protocol):
    """A `TurnHandle` or a `RemoteTurn`."""

    def events(self) -> AsyncIterator[Event]: ...

    def approve(self, call_id: str) -> Awaitable[None]: ...

    def decline(self, call_id: str) -> Awaitable[None]: ...


class SignalError(VoicedError):
    def __init__(self, number: signal.Signals) -> None:
        super().__init__(f"The turn was cut short by {number.name}.")
        self.exit_status = 128 + number


async def outcome(turn: AnyTurn) -> TurnEnded:
    *_, report = [event async for event in turn.events()]
    assert isinstance(report, TurnEnded)
    return report


def require_whole(report: TurnEnded) -> None:
    if report.interrupted:
        raise VoicedError("The turn was cut short: it was stopped or interrupted.")


async def failing_on_signals[Result](work: Coroutine[Any, Any, Result]) -> Result:
    """So that half a reply on standard output is never taken for a whole one."""
    loop = asyncio.get_running_loop()
    task = asyncio.create_task(work)
    received: list[signal.Signals] = []

    def cancel(number: signal.Signals) -> None:
        received.append(number)
        task.cancel()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            loop.add_signal_handler(number, cancel, number)
    try:
        return await task
    except asyncio.CancelledError:
        raise SignalError(received[0]) from None


@asynccontextmanager
async def speaker_reserved(stop: Callable[[], object]) -> AsyncIterator[None]:
    """While this process speaks, a running daemon does not listen, and its key calls `stop`."""
    async with AsyncExitStack() as stack:
        with suppress(NoDaemonError, NotReadyError):
            reservation = await stack.enter_async_context(remote_turn.start("reserve"))
            if isinstance(await anext(reservation.events()), TurnEnded):
                raise VoicedError("The turn was stopped before it began.")
            watch = asyncio.create_task(_stop_when_over(reservation, stop))
            stack.callback(watch.cancel)
        yield


async def _stop_when_over(reservation: AnyTurn, stop: Callable[[], object]) -> None:
    with suppress(VoicedError):  # the daemon has gone, which is no reason to stop
        await outcome(reservation)
        stop()
