"""Runs a declared command because the user said one of its phrases."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from voiced.errors import VoicedError
from voiced.responses.base import Record, Recording, Response, TurnOutput
from voiced.responses.phrases import Phrases
from voiced.responses.tool_call import call_tool
from voiced.tools.tool import NO_OUTPUT

if TYPE_CHECKING:
    from voiced.tools.calls import PreparedCall


class DeclaredResponse(Response):
    """Says what the command printed."""

    def __init__(
        self, prepare: Callable[[], PreparedCall], phrases: Phrases, record: Record
    ) -> None:
        self._prepare = prepare
        self._phrases = phrases
        self._record = record
        self._result = ""

    async def run(self, turn: TurnOutput) -> None:
        try:
            call = self._prepare()
        except VoicedError as error:  # a value is out of bounds
            await turn.write(str(error))
            return
        if await call_tool(turn, call, self._phrases, self._set_result):
            await turn.write(self._phrases["done"] if self._result == NO_OUTPUT else self._result)

    def finish(self, heard: Recording, *, interrupted: bool) -> None:
        if self._result:
            self._record(self._result, True)  # the model may be asked why it failed

    def _set_result(self, result: str) -> None:
        self._result = result
