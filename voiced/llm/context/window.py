"""A prefix and a history, kept within the model's context."""

import logging
import time
from dataclasses import replace

from voiced.errors import UsageError
from voiced.llm.client import ModelClient
from voiced.llm.context.history import ChatHistory, Exchange, HistoryFile
from voiced.llm.context.prompt import STUB, Prefix, flatten, render
from voiced.llm.providers.backend import Prompt

log = logging.getLogger(__name__)

LEAST_ROOM = 256  # tokens that the prefix must leave for history, besides a reply
UNCALIBRATED_MARGIN = 1.6  # until the server has counted tokens, our count may be this far too high


class ContextWindow:
    """With a `file`, the history is stored there under `name`.

    `instructions` are those that the next message most likely comes under.
    """

    def __init__(
        self,
        client: ModelClient,
        prefix: Prefix,
        file: HistoryFile | None = None,
        name: str = "",
        instructions: str = "",
    ) -> None:
        self.client = client
        self.prefix = prefix
        self.name = name
        self.history = ChatHistory()
        self.resets = 0
        self.closed = False
        self._slot: int | None = None
        self._settings = client.settings
        self._file = file
        self._stub = Exchange(STUB, instructions=instructions)
        self._stamps: list[tuple[int, int] | None] | None = None

    @property
    def slot(self) -> int:
        return self._slot or 0

    @property
    def context_tokens(self) -> int:
        backend = self.client.backend
        return backend.context_tokens if backend else self._settings.context_tokens or 1 << 20

    def claim_slot(self) -> None:
        """Move to the client's lowest free cache slot."""
        if self._slot is not None:
            self.client.release_slot(self._slot)
        self._slot = self.client.claim_slot(self.prefix_prompt)

    def close(self) -> None:
        """Give the slot back. The stored history stays as it is now."""
        self.client.release_slot(self.slot)
        self._file = None
        self.closed = True

    def resume(self, history: ChatHistory) -> None:
        self.history = history
        self.expire_history()

    def prefix_prompt(self) -> Prompt:
        return self.render(ChatHistory())

    def prompt(self, asked: Exchange | None = None) -> Prompt:
        """The prompt for a new message, without the oldest exchanges if they leave it no room."""
        history = self.history
        asked = asked or self._stub
        while history.exchanges and self._tokens(history, asked) > self._limit():
            history = _later_half(history)
        return self.render(history, asked)

    def render(self, history: ChatHistory, asked: Exchange | None = None) -> Prompt:
        return render(self.prefix, history, asked, slot=self.slot)

    def add(self, exchange: Exchange) -> None:
        exchanges = (*self.history.exchanges, exchange)
        self.set_history(replace(self.history, exchanges=exchanges, spoken_at=time.time()))

    def set_history(self, history: ChatHistory) -> None:
        self.history = history
        if self._file:
            self._file.save(self.name, history)

    def reset(self) -> None:
        self.resets += 1
        self.set_history(ChatHistory())

    def expire_history(self) -> None:
        """Clear the history if nothing was said for llm.forget_after_minutes."""
        limit = self._settings.forget_after_minutes * 60
        spoken_at = self.history.spoken_at
        if limit and spoken_at and time.time() - spoken_at > limit:
            self.set_history(ChatHistory())

    def room(self) -> int:
        """The tokens that the history may take."""
        return self._limit() - self._tokens(ChatHistory())

    def fullness(self) -> float:
        """The share of `room` that the history takes; above 1 if it does not fit."""
        return 1 - (self._limit() - self._tokens(self.history)) / max(self.room(), 1)

    def drop_oldest(self) -> None:
        """Drop half of the history: the last resort, when no summary can take its place."""
        log.warning("The conversation has outgrown the context; dropping its oldest turns.")
        self.set_history(_later_half(self.history))

    def follow_files(self) -> None:
        """Take up edited context files. If they are unusable the old prefix stays."""
        if (stamps := self._file_stamps()) != self._stamps:
            self._stamps = stamps
            prefix = Prefix.read(self._settings, self.prefix.tools)
            if prefix != self.prefix:
                self.check_size(prefix)
                self.prefix = prefix

    def check_size(self, prefix: Prefix, *, margin: float = 1.0) -> None:
        """Refuse a prefix that is too large even if our count is `margin` times the true one."""
        tokens = self.client.tracker.tokens("".join((prefix.text, *prefix.tools)))
        if tokens / margin > self._limit() - LEAST_ROOM:
            raise self.too_large(prefix)

    def too_large(self, prefix: Prefix) -> UsageError:
        parts = (*prefix.parts, ("tools", "".join(prefix.tools))) if prefix.tools else prefix.parts
        sizes = ", ".join(f"{name}: {self.client.tracker.tokens(text)}" for name, text in parts)
        room = self._limit() - LEAST_ROOM
        return UsageError(
            f"The system prompt, context files and tools are too long (in tokens, about {sizes}; "
            f"there is room for {room} in a context of {self.context_tokens}); "
            "shorten them or raise llm.context_tokens."
        )

    def _limit(self) -> int:
        """The longest prompt that leaves room for a reply."""
        return self.context_tokens - min(self._settings.max_tokens, self.context_tokens // 4)

    def _tokens(self, history: ChatHistory, asked: Exchange | None = None) -> int:
        return self.client.tracker.tokens(flatten(self.render(history, asked)))

    def _file_stamps(self) -> list[tuple[int, int] | None]:
        stamps: list[tuple[int, int] | None] = []
        for file in self._settings.context_files:
            try:
                stat = file.stat()
                stamps.append((stat.st_mtime_ns, stat.st_size))
            except OSError:
                stamps.append(None)
        return stamps


def _later_half(history: ChatHistory) -> ChatHistory:
    exchanges = history.exchanges
    if not exchanges:
        return replace(history, summary="")
    return replace(history, exchanges=exchanges[(len(exchanges) + 1) // 2 :])
