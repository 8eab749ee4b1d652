"""The responses that need no language model."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from voiced.audio import cues
from voiced.request import Request
from voiced.responses.base import Recording, Response, TurnOutput

if TYPE_CHECKING:
    from voiced.skills.skills import SkillCall

# Takes the text and its language, and types it into the focused window.
Dictate = Callable[[str, str | None], Awaitable[None]]


class SkillResponse(Response):
    """Runs a built-in command, and says what it returns."""

    def __init__(self, call: "SkillCall") -> None:
        self._call = call
        self.is_repeatable = call.is_repeatable

    async def run(self, turn: TurnOutput) -> None:
        await turn.before_acting(reversible=self._call.is_reversible)
        await turn.write(await self._call.execute())

    def undo(self) -> None:
        self._call.undo()


class DictationResponse(Response):
    def __init__(self, dictate: Dictate, text: str, language: str | None) -> None:
        self._dictate = dictate
        self._text = text
        self._language = language

    async def run(self, turn: TurnOutput) -> None:
        await turn.before_acting()
        await self._dictate(self._text, self._language)


class Announcement(Response):
    """Says the request's text as it is. A timer's alarm comes first."""

    is_repeatable = False

    def __init__(self, request: Request) -> None:
        self._request = request

    async def run(self, turn: TurnOutput) -> None:
        if self._request.source == "timer":
            turn.play(Recording("", [cues.ALARM]))
        await turn.write(self._request.text)


class SpeakerReservation(Response):
    """Stands for what another process is saying, until it is cancelled."""

    is_played_elsewhere = True

    async def run(self, turn: TurnOutput) -> None:
        await asyncio.Event().wait()
