"""A prefix and a history, kept within the model's context."""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import replace

from voiced.config.sections.llm import LlmSettings
from voiced.errors import UsageError
from voiced.expiry import has_expired
from voiced.llm.client import ModelClient
from voiced.llm.context.history import ChatHistory, Exchange, HistoryFile
from voiced.llm.context.prompt import STUB, Prefix, flatten, render
from voiced.llm.providers.backend import Prompt

log = logging.getLogger(__name__)

LEFT_OUT = "\n[A part was left out here, to fit the context.]\n"
IMAGES_LEFT_OUT = "[An image was left out here, to fit the context.]\n"
LARGE_EXCHANGE = 0.25  # of the room
LONG_TEXT = 400  # characters
LONGEST_BACKLOG = 500  # exchanges
LEAST_ROOM = 256  # tokens that the prefix must leave for history, besides a reply
FEWEST_BYTES_PER_TOKEN = 3
UNCALIBRATED_MARGIN = 1.6  # until the server has counted tokens, our count may be this far too high


class ContextWindow:
    """With a `file`, the history is stored there under `name`.

    `instructions` are those that the next message most likely comes under. `settings` are the
    chat's own, where they differ from the client's.
    """

    def __init__(
        self,
        client: ModelClient,
        prefix: Prefix,
        file: HistoryFile | None = None,
        name: str = "",
        instructions: str = "",
        settings: LlmSettings | None = None,
    ) -> None:
        self.client = client
        self._whole_prefix = prefix
        self.name = name
        self.history = ChatHistory()
        self.resets = 0
        self.closed = False
        self.is_worth_a_snapshot = True
        self._slot: int | None = None
        self._settings = settings or client.settings
        self._file = file
        self._stub = Exchange(STUB, instructions=instructions)
        self._stamps: list[tuple[int, int] | None] | None = None
        if prefix.without_skills.tools:
            client.expect_tools()

    @property
    def prefix(self) -> Prefix:
        """The prefix as the model gets it."""
        return self._offered(self._whole_prefix)

    @property
    def slot(self) -> int:
        return self._slot or 0

    @property
    def max_tokens(self) -> int:
        return self._settings.max_tokens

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
        asked = asked or self._stub
        return self.render(self.history_beside(asked), asked)

    def history_beside(self, asked: Exchange) -> ChatHistory:
        """As much of the history as leaves room for a new message. The stored one stays whole."""
        history = self.history
        if asked.at:  # it is being resumed
            others = tuple(each for each in history.exchanges if each.at != asked.at)
            history = replace(history, exchanges=others)
        while history.exchanges and self._tokens(history, asked) > self._limit():
            history = self.shorter(history)
        return history

    def fits(self, asked: Exchange) -> bool:
        """Whether the message leaves room for a reply, without any history."""
        return self._tokens(ChatHistory(), asked) <= self._limit()

    def shorter(self, history: ChatHistory) -> ChatHistory:
        """Abridge a large exchange, such as one with an attachment, so that it pushes no others
        out. If there is none, move the older half to the backlog."""
        exchanges = history.exchanges
        if not exchanges:
            return replace(history, summary="")
        sizes = [self.tokens_of(exchange) for exchange in exchanges]
        at = sizes.index(max(sizes))
        abridged = _abridged(exchanges[at])
        if sizes[at] > self.room() * LARGE_EXCHANGE and abridged != exchanges[at]:
            return replace(history, exchanges=(*exchanges[:at], abridged, *exchanges[at + 1 :]))
        half = (len(exchanges) + 1) // 2
        backlog = (history.backlog + exchanges[:half])[-LONGEST_BACKLOG:]
        return replace(history, exchanges=exchanges[half:], backlog=backlog)

    def tokens_of(self, exchange: Exchange) -> int:
        alone = render(Prefix(()), ChatHistory(exchanges=(exchange,)))
        return self.client.tracker.tokens(flatten(alone))

    def render(self, history: ChatHistory, asked: Exchange | None = None) -> Prompt:
        if not self.client.can_call_tools:  # its history may come from another model
            history = replace(history, exchanges=tuple(map(_without_calls, history.exchanges)))
        return render(self.prefix, history, asked, slot=self.slot)

    def add(self, exchange: Exchange) -> None:
        now = time.time()
        exchanges = (*self.history.exchanges, replace(exchange, at=now))
        self.set_history(replace(self.history, exchanges=exchanges, spoken_at=now))

    def revise(self, at: float, change: Callable[[Exchange], Exchange | None]) -> None:
        """Change or drop the exchange that was recorded at `at`, unless it has been summarised."""

        def revised(exchanges: tuple[Exchange, ...]) -> tuple[Exchange, ...]:
            return tuple(filter(None, (change(e) if e.at == at else e for e in exchanges)))

        history = self.history
        exchanges, backlog = revised(history.exchanges), revised(history.backlog)
        self.set_history(replace(history, exchanges=exchanges, backlog=backlog))

    def set_prefix(self, settings: LlmSettings, tools: tuple[str, ...]) -> None:
        """Take another system prompt and other tools. Too large a prefix changes nothing."""
        prefix = self._whole_prefix.changed(settings, tools)
        self.check_size(self._offered(prefix))
        self.is_worth_a_snapshot = False  # no later chat would start with it
        self._settings = settings
        self._whole_prefix = prefix

    def set_history(self, history: ChatHistory) -> None:
        self.history = history
        if self._file:
            self._file.save(self.name, history)

    def reset(self) -> None:
        self.resets += 1
        self.set_history(ChatHistory())

    def expire_history(self) -> None:
        """Clear the history if nothing was said for llm.forget_after_minutes."""
        if has_expired(self.history.spoken_at, self._settings.forget_after_minutes):
            self.set_history(ChatHistory())

    def room(self) -> int:
        """The tokens that the history may take."""
        return self._limit() - self._tokens(ChatHistory())

    def fullness(self) -> float:
        """The share of `room` that the history takes; above 1 if it does not fit."""
        return 1 - (self._limit() - self._tokens(self.history)) / max(self.room(), 1)

    def make_room(self) -> None:
        """Shorten the history now, when no summary is ready to take its place."""
        log.info("The conversation has outgrown the context before a summary; shortening it.")
        self.set_history(self.shorter(self.history))

    async def follow_files(self) -> bool:
        """Take up edited context files, if there are any. Unusable ones leave the old prefix."""
        if (stamps := self._file_stamps()) == self._stamps:
            return False
        self._stamps = stamps
        settings = self._settings
        try:
            prefix = await asyncio.to_thread(Prefix.read, settings, self._whole_prefix.tools)
        except asyncio.CancelledError:
            self._stamps = None
            raise
        if settings is not self._settings:  # `set_prefix` was called meanwhile
            self._stamps = None
        elif prefix != self._whole_prefix:
            self.check_size(self._offered(prefix))
            self._whole_prefix = prefix
        return True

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

    def _offered(self, prefix: Prefix) -> Prefix:
        """Skills work by voice too, so their tools give way in a context that is too small.

        This goes by bytes, since our count of tokens changes and the prefix must not.
        """
        if not self.client.can_call_tools:
            return prefix.without_tools
        if prefix.tools and prefix.size // FEWEST_BYTES_PER_TOKEN > self._limit() - LEAST_ROOM:
            return prefix.without_skills
        return prefix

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


def _without_calls(exchange: Exchange) -> Exchange:
    if not exchange.rounds:
        return exchange
    said = "".join(round_.text for round_ in exchange.rounds) + exchange.reply
    return replace(exchange, reply=said, rounds=())


def _abridged(exchange: Exchange) -> Exchange:
    """The exchange with its long texts halved, or, if it has none, without its images."""
    rounds = tuple(
        replace(round_, text=_halved(round_.text), results=tuple(map(_halved, round_.results)))
        for round_ in exchange.rounds
    )
    user = _halved(exchange.user)
    halved = replace(exchange, user=user, reply=_halved(exchange.reply), rounds=rounds)
    if halved == exchange and exchange.images:
        return replace(exchange, user=IMAGES_LEFT_OUT + user, images=())
    return halved


def _halved(text: str) -> str:
    """The middle goes, since the question stands before or after what is attached."""
    quarter = len(text) // 4
    return text[:quarter] + LEFT_OUT + text[-quarter:] if len(text) > LONG_TEXT else text
