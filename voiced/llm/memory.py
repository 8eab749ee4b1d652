"""The head and the conversation, kept within the model's context."""

import logging
import time
from dataclasses import replace

from voiced.errors import UsageError
from voiced.llm.backend import Prompt
from voiced.llm.history import Conversation, Exchange, HistoryFile
from voiced.llm.model import Model
from voiced.llm.prompt import STUB, Head, flatten, render

log = logging.getLogger(__name__)

LEAST_ROOM = 256  # tokens that the head must leave for conversation, besides a reply
CROWDED = 0.75  # of the room; the rest is for the turns that come before a summary is done


class Memory:
    """`instructions` are those that the next message most likely comes under."""

    def __init__(
        self,
        model: Model,
        head: Head,
        file: HistoryFile | None = None,
        name: str = "",
        instructions: str = "",
    ) -> None:
        self.model, self.head, self.name = model, head, name
        self.conversation = Conversation()
        self._settings = model.settings
        self._file = file
        self._stub = Exchange(STUB, instructions=instructions)
        self._stamps: list[tuple[int, int] | None] | None = None
        model.heads.append(self.head_prompt)

    def resume(self, conversation: Conversation) -> None:
        self.conversation = conversation
        self.forget_if_silent()

    def head_prompt(self) -> Prompt:
        return render(self.head, Conversation())

    def prompt(self, asked: Exchange | None = None) -> Prompt:
        """The prompt for a new message, without the oldest exchanges if they leave it no room."""
        conversation, asked = self.conversation, asked or self._stub
        while conversation.exchanges and self._tokens(conversation, asked) > self._limit():
            conversation = _later_half(conversation)
        return render(self.head, conversation, asked)

    def add(self, exchange: Exchange) -> None:
        exchanges = (*self.conversation.exchanges, exchange)
        self.become(replace(self.conversation, exchanges=exchanges, spoken_at=time.time()))

    def become(self, conversation: Conversation) -> None:
        self.conversation = conversation
        if self._file:
            self._file.save(self.name, conversation)

    def forget_if_silent(self) -> None:
        limit, spoken_at = self._settings.forget_after_minutes * 60, self.conversation.spoken_at
        if limit and spoken_at and time.time() - spoken_at > limit:
            self.become(Conversation())

    def room(self) -> int:
        """The tokens that a conversation may take."""
        return self._limit() - self._tokens(Conversation())

    def fullness(self) -> float:
        return 1 - (self._limit() - self._tokens(self.conversation)) / max(self.room(), 1)

    def shed(self) -> None:
        """The last resort, when there is no summary to put in their place."""
        log.warning("The conversation has outgrown the context; dropping its oldest turns.")
        self.become(_later_half(self.conversation))

    def follow_files(self) -> None:
        """Take up edited context files. If they are unusable the old head stays."""
        if (stamps := self._file_stamps()) != self._stamps:
            self._stamps = stamps
            head = Head.read(self._settings, self.head.tools, self.head.slot)
            if head != self.head:
                self.check_size(head)
                self.head = head

    def check_size(self, head: Head, *, doubt: float = 1.0) -> None:
        """Refuse a head that is too large even if our count is `doubt` times the true one."""
        tokens = self.model.meter.tokens("".join((head.text, *head.tools)))
        if tokens / doubt > self._limit() - LEAST_ROOM:
            raise self.too_large(head)

    def too_large(self, head: Head) -> UsageError:
        parts = (*head.parts, ("tools", "".join(head.tools))) if head.tools else head.parts
        sizes = ", ".join(f"{name}: {self.model.meter.tokens(text)}" for name, text in parts)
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

    def _tokens(self, conversation: Conversation, asked: Exchange | None = None) -> int:
        return self.model.meter.tokens(flatten(render(self.head, conversation, asked)))

    def _file_stamps(self) -> list[tuple[int, int] | None]:
        stamps: list[tuple[int, int] | None] = []
        for file in self._settings.context_files:
            try:
                stat = file.stat()
                stamps.append((stat.st_mtime_ns, stat.st_size))
            except OSError:
                stamps.append(None)
        return stamps


def _later_half(conversation: Conversation) -> Conversation:
    exchanges = conversation.exchanges
    if not exchanges:
        return replace(conversation, summary="")
    return replace(conversation, exchanges=exchanges[(len(exchanges) + 1) // 2 :])
