"""The prefix and the conversation, kept within the model's context."""

import logging
import time
from dataclasses import replace

from voiced.errors import UsageError
from voiced.llm.client import ModelClient
from voiced.llm.context.history import ChatHistory, Exchange, HistoryFile
from voiced.llm.context.prompt import STUB, Prefix, flatten, render
from voiced.llm.providers.backend import Prompt

log = logging.getLogger(__name__)

LEAST_ROOM = 256  # tokens that the prefix must leave for conversation, besides a reply
CROWDED = 0.75  # of the room; the rest is for the turns that come before a summary is done


class ContextWindow:
    """`instructions` are those that the next message most likely comes under."""

    def __init__(
        self,
        model: ModelClient,
        prefix: Prefix,
        file: HistoryFile | None = None,
        name: str = "",
        instructions: str = "",
    ) -> None:
        self.model, self.prefix, self.name = model, prefix, name
        self.history = ChatHistory()
        self._settings = model.settings
        self._file = file
        self._stub = Exchange(STUB, instructions=instructions)
        self._stamps: list[tuple[int, int] | None] | None = None
        model.prefixes.append(self.prefix_prompt)

    def resume(self, conversation: ChatHistory) -> None:
        self.history = conversation
        self.forget_if_silent()

    def prefix_prompt(self) -> Prompt:
        return render(self.prefix, ChatHistory())

    def prompt(self, asked: Exchange | None = None) -> Prompt:
        """The prompt for a new message, without the oldest exchanges if they leave it no room."""
        conversation, asked = self.history, asked or self._stub
        while conversation.exchanges and self._tokens(conversation, asked) > self._limit():
            conversation = _later_half(conversation)
        return render(self.prefix, conversation, asked)

    def add(self, exchange: Exchange) -> None:
        exchanges = (*self.history.exchanges, exchange)
        self.become(replace(self.history, exchanges=exchanges, spoken_at=time.time()))

    def become(self, conversation: ChatHistory) -> None:
        self.history = conversation
        if self._file:
            self._file.save(self.name, conversation)

    def forget_if_silent(self) -> None:
        limit, spoken_at = self._settings.forget_after_minutes * 60, self.history.spoken_at
        if limit and spoken_at and time.time() - spoken_at > limit:
            self.become(ChatHistory())

    def room(self) -> int:
        """The tokens that a conversation may take."""
        return self._limit() - self._tokens(ChatHistory())

    def fullness(self) -> float:
        return 1 - (self._limit() - self._tokens(self.history)) / max(self.room(), 1)

    def shed(self) -> None:
        """The last resort, when there is no summary to put in their place."""
        log.warning("The conversation has outgrown the context; dropping its oldest turns.")
        self.become(_later_half(self.history))

    def follow_files(self) -> None:
        """Take up edited context files. If they are unusable the old prefix stays."""
        if (stamps := self._file_stamps()) != self._stamps:
            self._stamps = stamps
            prefix = Prefix.read(self._settings, self.prefix.tools, self.prefix.slot)
            if prefix != self.prefix:
                self.check_size(prefix)
                self.prefix = prefix

    def check_size(self, prefix: Prefix, *, doubt: float = 1.0) -> None:
        """Refuse a prefix that is too large even if our count is `doubt` times the true one."""
        tokens = self.model.tracker.tokens("".join((prefix.text, *prefix.tools)))
        if tokens / doubt > self._limit() - LEAST_ROOM:
            raise self.too_large(prefix)

    def too_large(self, prefix: Prefix) -> UsageError:
        parts = (*prefix.parts, ("tools", "".join(prefix.tools))) if prefix.tools else prefix.parts
        sizes = ", ".join(f"{name}: {self.model.tracker.tokens(text)}" for name, text in parts)
        return UsageError(
            f"The system prompt, context files and tools are too long (in tokens, about {sizes}; "
            f"there is room for {self._limit() - LEAST_ROOM} in a context of {self._context()}); "
            "shorten them or raise llm.context_tokens."
        )

    def _context(self) -> int:
        backend = self.model.backend
        return backend.context_tokens if backend else self._settings.context_tokens or 1 << 20

    def _limit(self) -> int:
        """The longest prompt that leaves room for a reply."""
        return self._context() - min(self._settings.max_tokens, self._context() // 4)

    def _tokens(self, conversation: ChatHistory, asked: Exchange | None = None) -> int:
        return self.model.tracker.tokens(flatten(render(self.prefix, conversation, asked)))

    def _file_stamps(self) -> list[tuple[int, int] | None]:
        stamps: list[tuple[int, int] | None] = []
        for file in self._settings.context_files:
            try:
                stat = file.stat()
                stamps.append((stat.st_mtime_ns, stat.st_size))
            except OSError:
                stamps.append(None)
        return stamps


def _later_half(conversation: ChatHistory) -> ChatHistory:
    exchanges = conversation.exchanges
    if not exchanges:
        return replace(conversation, summary="")
    return replace(conversation, exchanges=exchanges[(len(exchanges) + 1) // 2 :])
