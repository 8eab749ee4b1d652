"""The responses that need no language model."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING

from voiced.audio import cues
from voiced.request import Request
from voiced.responses.base import Previous, Record, Recording, Response, TurnOutput

if TYPE_CHECKING:
    from voiced.skills.base import Action

# Takes the text and its language, and types it into the focused window.
Dictate = Callable[[str, str | None], Awaitable[None]]


class SkillResponse(Response):
    """Runs a skill's action, and says its outcome."""

    def __init__(self, action: Action, record: Record, previous: Previous) -> None:
        self.is_repeatable = action.is_repeatable
        self.topic = action.topic
        self._action = action
        self._record = record
        self._undo = ExitStack()
        self._previous = previous
        self._reply = ""
        self._is_in_prompt = False

    async def run(self, turn: TurnOutput) -> None:
        await turn.before_acting(reversible=self._action.is_reversible)
        outcome = await self._action.run(self._undo)
        self._reply = outcome.reply
        self._is_in_prompt = outcome.succeeded and outcome.informs_model
        self.follow_up = outcome.follow_up
        if self._action.is_refusal:  # nothing was done, so "it" still means what it did
            self.follow_up = self.follow_up or self._previous.follow_up
        if not outcome.after_reply:
            await turn.write(outcome.reply)
            return
        try:
            await turn.write(outcome.reply)
            await turn.wait_until_heard()
        finally:  # it has been promised, even if the reply is cut short
            last_step = asyncio.ensure_future(outcome.after_reply())
        if failure := await asyncio.shield(last_step):
            self._reply += f" {failure}"
            await turn.write(f" {failure}")

    def finish(self, heard: Recording, *, interrupted: bool) -> None:
        if self._reply and self.is_repeatable:  # it was done, however little of that was heard
            self._record(self._reply, self._is_in_prompt)

    def undo(self) -> None:
        self._undo.close()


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
