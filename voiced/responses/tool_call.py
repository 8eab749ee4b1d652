"""Carries out one tool call within a turn: approval, the call, and what the user is told of it."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from voiced.errors import VoicedError
from voiced.responses.base import TurnOutput
from voiced.responses.phrases import Phrases

if TYPE_CHECKING:
    from voiced.tools.calls import PreparedCall

SLOW_CALL_S = 1.5


async def call_tool(
    turn: TurnOutput, call: PreparedCall, phrases: Phrases, set_result: Callable[[str], None]
) -> bool:
    """Whether it succeeded. The turn can be cancelled at any await, so the result is kept true."""
    set_result("Not run: the user did not allow it.")
    if not (call.trusted or await _is_approved(turn, call, phrases)):
        await turn.announce(phrases["declined"])
        return False
    await turn.before_acting()
    set_result("Stopped by the user; it may or may not have taken effect.")
    running = asyncio.create_task(_run(call, set_result))
    try:
        with turn.tool_call():
            await asyncio.wait([running], timeout=SLOW_CALL_S)
            if not running.done():
                await turn.announce(phrases["slow"])
            succeeded = await running
        if not succeeded:
            await turn.announce(phrases["failed"])
    finally:
        running.cancel()
    return succeeded


async def _is_approved(turn: TurnOutput, call: PreparedCall, phrases: Phrases) -> bool:
    if turn.is_silent:  # the key approves only what was heard
        await turn.announce(call.read_back)
    else:
        await turn.announce(f"{call.read_back} {phrases['tap']}")
    return await turn.request_approval(call.read_back)


async def _run(call: PreparedCall, set_result: Callable[[str], None]) -> bool:
    try:
        set_result(await call.run())
    except VoicedError as error:
        set_result(str(error))
        return False
    return True
