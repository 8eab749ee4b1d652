"""Starts and cancels a connection's responses, and follows each to its end."""

import asyncio
from dataclasses import dataclass, replace

from voiced.events import TurnEnded
from voiced.request import Request, TurnOptions
from voiced.server.realtime.config import ResponseConfig, SessionConfig, token_limit
from voiced.server.realtime.conversation import Conversation, Question
from voiced.server.realtime.items import Entry, Item
from voiced.server.realtime.response import Response, Shape
from voiced.server.realtime.speaker import SocketOutput
from voiced.server.realtime.wire import EventError, Send
from voiced.session.handle import TurnHandle
from voiced.session.steering.steering import Steering

# Chat templates want a user's message before each reply.
_NO_QUESTION = "[It is your turn to speak.]"


@dataclass(frozen=True)
class _Active:
    response: Response
    turn: TurnHandle
    task: asyncio.Task[None]


class Responses:
    def __init__(
        self,
        send: Send,
        steering: Steering,
        conversation: Conversation,
        speaker: SocketOutput,
        tasks: asyncio.TaskGroup,
    ) -> None:
        self._send = send
        self._steering = steering
        self._conversation = conversation
        self._speaker = speaker
        self._tasks = tasks
        self._active: dict[int, _Active] = {}

    def is_working_on(self, item: Item) -> bool:
        return any(each.response.entry is item.entry for each in self._active.values())

    def has_failed_with(self, message: str) -> bool:
        return any(str(each.turn.error) == message for each in self._active.values())

    def on_turn_ended(self, report: TurnEnded) -> None:
        """Call this as the event is published: the history's last exchange is then the turn's."""
        exchange = self._steering.last_exchange
        active = self._active.get(report.turn)
        if exchange and active and self._conversation.is_new(exchange):
            active.response.note_recorded(exchange)

    async def create(self, wanted: ResponseConfig, session: SessionConfig) -> None:
        wanted.check_against(session)
        if any(each.turn.source != "timer" for each in self._active.values()):
            raise EventError(
                "A response is still being spoken; wait for response.done, or cancel it.",
                "conversation_already_has_active_response",
            )
        is_silent = (wanted.output_modalities or session.output_modalities) == ["text"]
        limit = wanted.max_output_tokens or session.max_output_tokens
        shape = Shape(is_silent, limit, wanted.metadata)
        question = self._conversation.take_question()
        if question and not question.request:
            Response(self._send, self._conversation.items, question.entry, shape).end_empty()
            return
        resumable = None if question else self._conversation.resumable()
        entry, resumes = resumable or (question.entry if question else Entry(), None)
        request = (question and question.request) or Request("text", _NO_QUESTION)
        request = replace(request, options=TurnOptions(silent=is_silent))
        instructions = (wanted.instructions or "").strip()
        instructions = "" if instructions == session.instructions.strip() else instructions
        is_usual = not instructions and limit == session.max_output_tokens
        if question and is_usual and not question.is_for_model:
            turn = await self._steering.answer(request)
        else:
            turn = await self._steering.ask_model(
                request, instructions=instructions, max_tokens=token_limit(limit), resumes=resumes
            )
        self.follow(turn, entry, shape, question)

    def follow(
        self, turn: TurnHandle, entry: Entry, shape: Shape, question: Question | None = None
    ) -> None:
        response = Response(self._send, self._conversation.items, entry, shape)
        task = self._tasks.create_task(self._follow(response, turn, question))
        self._active[turn.id] = _Active(response, turn, task)

    async def cancel(self, response_id: str | None) -> bool:
        """Returns once `response.done` is on its way. True if a ring was among the cancelled."""
        named = [e for e in self._active.values() if response_id in (None, e.response.id)]
        if not named:
            raise EventError("There is no response to cancel.", "response_cancel_not_active")
        await self._cancel(named)
        return any(each.turn.source == "timer" for each in named)

    async def end_message(self, item: Item) -> None:
        """Cancel the response that is still adding to it, if there is one."""
        await self._cancel([e for e in self._active.values() if e.response.message is item])

    async def _cancel(self, named: list[_Active]) -> None:
        for each in named:
            each.response.was_cancelled_by_client = True
            each.turn.cancel()
        if named:
            await asyncio.wait([each.task for each in named])

    async def _follow(
        self, response: Response, turn: TurnHandle, question: Question | None
    ) -> None:
        try:
            report = await response.follow(turn, self._speaker)
        finally:
            del self._active[turn.id]
        # The history lacks a question that failed, or was typed and given up. Its item is there.
        is_unanswered = not report or (report.interrupted and report.source == "text")
        is_last = (last := self._conversation.items.last) and last.entry is response.entry
        if question and is_unanswered and is_last and not response.entry.at:
            self._conversation.ask(question)
