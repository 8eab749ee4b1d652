"""A conversation with a language model: all that the rest of voiced uses of this package."""

import asyncio
from contextlib import AbstractContextManager, AsyncExitStack
from typing import Self

from voiced.config.llm import LlmSettings
from voiced.config.speed import SpeedSettings
from voiced.events import Bus
from voiced.llm.choice import choose
from voiced.llm.history import Conversation, Exchange, HistoryFile
from voiced.llm.keeper import Keeper
from voiced.llm.memory import Memory
from voiced.llm.reply import Reply
from voiced.llm.wire import is_private

__all__ = ["Chat", "Reply", "choose"]


class Chat:
    """Entering chooses the back end and warms it.

    A resident chat is the daemon's: it stores its history, keeps the model loaded, follows the
    context files, and waits in the background for a server that is not there yet.
    """

    def __init__(
        self, settings: LlmSettings, speed: SpeedSettings, bus: Bus, *, resident: bool
    ) -> None:
        self._settings, self._speed, self._bus, self._resident = settings, speed, bus, resident
        self._file = HistoryFile() if resident else None
        self._memory = Memory(settings, self._file)

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            if self._file:
                stack.push_async_callback(self._file.aclose)
            stack.push_async_callback(self._memory.model.aclose)
            self._memory.open()
            self._keeper = Keeper(
                self._memory, self._settings, self._speed, self._bus, self._resident
            )
            await self._keeper.start()
            task = asyncio.create_task(self._keeper.run())
            stack.push_async_callback(asyncio.wait, [task])
            stack.callback(task.cancel)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    @property
    def description(self) -> str:
        return self._memory.model.description

    @property
    def metered(self) -> bool:
        if backend := self._memory.model.backend:
            return backend.metered
        url, metered = self._settings.url, self._settings.metered
        return bool(url and not is_private(url)) if metered is None else metered

    def reply(self, text: str) -> Reply:
        """The answer to `text`. It leaves no trace in history, so it may be a guess."""
        return Reply(_encodable(text), self._memory, self._keeper, self._settings.max_tokens)

    def record(self, user_text: str, reply_text: str, *, interrupted: bool = False) -> None:
        """Add a turn to history. If it was interrupted, `reply_text` is the part that was heard."""
        self._memory.add(Exchange(_encodable(user_text), _encodable(reply_text), interrupted))
        self._keeper.conversation_changed()

    def prefill(self, partial_text: str) -> None:
        """Let the server read the start of the next message, where that is free and pays."""
        if self._speed.prefill:
            self._keeper.prefill(_encodable(partial_text).strip())

    def attending(self) -> AbstractContextManager[None]:
        """Hold this through a turn: a cold model loads, and work that can wait does."""
        return self._keeper.attending()

    def reset(self) -> None:
        self._memory.become(Conversation())
        self._keeper.conversation_changed()


def _encodable(text: str) -> str:
    """Stray bytes on a command line arrive as lone surrogates, which JSON cannot carry."""
    return text.encode(errors="replace").decode()
