"""The conversation service: a session for each conversation id, kept while it is in use."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from wyoming.handle import Handled, HandledChunk, HandledStart, HandledStop, NotHandled

from voiced.errors import VoicedError, explained
from voiced.events import Token
from voiced.server.sessions import BusyError, RemoteSessions
from voiced.server.wyoming.channel import Channel
from voiced.session.session import Session


@dataclass
class _Conversation:
    opened: asyncio.Future[Session | VoicedError]
    task: asyncio.Task[None]  # holds the session open
    questions: int = 0  # being answered
    expiry: asyncio.TimerHandle | None = None


class Conversations:
    """A conversation outlives its connections: Home Assistant makes one for each question."""

    def __init__(self, sessions: RemoteSessions) -> None:
        self._sessions = sessions
        self._settings = sessions.settings.server
        # Nobody says when one is over, so they must not take every session from other clients.
        self._limit = max(self._settings.max_sessions // 2, 1)
        self._open: dict[str, _Conversation] = {}  # the least recently used first
        self._closing: set[asyncio.Task[None]] = set()

    async def answer(self, conversation_id: str, question: str, channel: Channel) -> None:
        context = {"conversation_id": conversation_id}
        if not question.strip():
            await channel.send(NotHandled("The question is empty.", context))
            return
        async with self._session(conversation_id) as session:
            turn = session.ask(question)
            try:
                await channel.send(HandledStart(context))
                async for event in turn.events():
                    if isinstance(event, Token):
                        await channel.send(HandledChunk(event.text))
                reply = (await turn).reply
            finally:
                turn.cancel()
        asks_back = reply.rstrip().endswith(("?", "？"))
        await channel.send(Handled(reply, context, continue_conversation=asks_back), HandledStop())

    async def aclose(self) -> None:
        for conversation_id in list(self._open):
            self._close(conversation_id)
        if self._closing:
            await asyncio.wait(self._closing)

    @asynccontextmanager
    async def _session(self, conversation_id: str) -> AsyncIterator[Session]:
        conversation = self._open.pop(conversation_id, None) or self._start(conversation_id)
        self._open[conversation_id] = conversation
        if conversation.expiry:
            conversation.expiry.cancel()
        conversation.questions += 1
        try:
            session = await asyncio.shield(conversation.opened)
            if isinstance(session, VoicedError):
                raise session
            yield session
        finally:
            conversation.questions -= 1
            if not conversation.questions and self._open.get(conversation_id) is conversation:
                conversation.expiry = asyncio.get_running_loop().call_later(
                    self._settings.idle_timeout_s, self._close, conversation_id
                )

    def _start(self, conversation_id: str) -> _Conversation:
        is_full = len(self._open) >= self._limit
        if is_full or self._sessions.count - len(self._closing) >= self._settings.max_sessions:
            unused = [key for key, each in self._open.items() if not each.questions]
            if unused:
                self._close(unused[0])
            elif is_full:
                raise BusyError(
                    f"All {self._limit} conversations are being answered; try again later, or "
                    "raise server.max_sessions."
                )
        opened = asyncio.get_running_loop().create_future()
        holding = self._hold(conversation_id, opened, after=set(self._closing))
        return _Conversation(opened, asyncio.create_task(holding))

    async def _hold(
        self,
        conversation_id: str,
        opened: asyncio.Future[Session | VoicedError],
        after: set[asyncio.Task[None]],
    ) -> None:
        if after:
            await asyncio.wait(after)
            after.clear()
        try:
            # Whatever `server.grants` gives is for those who have the token.
            opening = self._sessions.open(
                audio_in=None, audio_out=None, granted=False, relayed=True
            )
            async with opening as session:
                opened.set_result(session)
                await asyncio.Event().wait()
        except Exception as error:
            failure = explained(error)
            if not opened.done():
                opened.set_result(failure)
            if (current := self._open.get(conversation_id)) and current.opened is opened:
                self._close(conversation_id)

    def _close(self, conversation_id: str) -> None:
        conversation = self._open.pop(conversation_id)
        if conversation.expiry:
            conversation.expiry.cancel()
        conversation.task.cancel()
        self._closing.add(conversation.task)
        conversation.task.add_done_callback(self._closing.discard)
