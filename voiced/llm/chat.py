"""One session's conversation with the language models. `LLMPool.chat` opens it."""

import asyncio
import base64
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

from voiced.config.sections.llm import LlmSettings
from voiced.config.sections.profiles import DEFAULT
from voiced.errors import UsageError
from voiced.llm.cache.chat_cache import ChatCache
from voiced.llm.cache.scheduler import BackgroundScheduler
from voiced.llm.cache.snapshots import digest
from voiced.llm.completion import Completion
from voiced.llm.context.history import ChatHistory, Exchange, HistoryFile
from voiced.llm.context.prompt import as_json
from voiced.llm.context.window import ContextWindow
from voiced.text import encodable


@dataclass(frozen=True)
class ProfileRoute:
    """Where a profile's messages go."""

    instructions: str
    window: ContextWindow
    cache: ChatCache
    scheduler: BackgroundScheduler


class Chat:
    """`first` is the profile that the chat is warmed for; `schedulers` are all of the pool's."""

    def __init__(
        self,
        routes: Mapping[str, ProfileRoute],
        schedulers: Collection[BackgroundScheduler],
        file: HistoryFile | None,
        *,
        max_rounds: int,
        first: str | None,
    ) -> None:
        self._routes = routes
        self._schedulers = schedulers
        self._file = file
        self._max_rounds = max_rounds
        self._first = self._route(first)
        self._windows = list(dict.fromkeys(route.window for route in routes.values()))

    async def warm_up(self) -> None:
        """Load the first profile's model and prefill its prompt."""
        await self._first.scheduler.warm_up(self._first.cache, self._first.window)

    @property
    def description(self) -> str:
        """The model and its server."""
        return self._first.window.client.description

    def is_metered(self, profile: str | None = None) -> bool:
        return self._route(profile).window.client.is_metered

    def can_call_tools(self, profile: str | None = None) -> bool:
        """Whether the profile's model gets tools. True until its server says that it cannot."""
        return self._route(profile).window.client.can_call_tools

    def prefills_by_word(self, profile: str | None = None) -> bool:
        """Whether `prefill` is cheap enough to be called for every new word."""
        backend = self._route(profile).window.client.backend
        return bool(backend and backend.prefills_by_word)

    @property
    def last_reply(self) -> str:
        """The last reply that was heard, under any profile; empty in a new conversation."""
        for exchange in reversed(self._latest_history().exchanges):
            said = "".join(round_.text for round_ in exchange.rounds) + exchange.reply
            if said.strip():
                return said.strip()
        return ""

    @property
    def last_active(self) -> float:
        """When the last turn was recorded, on the wall clock; 0 in a new conversation."""
        return self._latest_history().spoken_at

    def complete(
        self,
        text: str,
        *,
        profile: str | None = None,
        images: Sequence[bytes] = (),
        standalone: bool = False,
    ) -> Completion:
        """The answer to `text`. A standalone one neither sees the history nor is recorded in it."""
        route = self._route(profile)
        encoded = tuple(base64.b64encode(image).decode() for image in images)
        return Completion(
            Exchange(encodable(text), instructions=route.instructions, images=encoded),
            route.window,
            route.cache,
            route.scheduler,
            max_rounds=self._max_rounds,
            standalone=standalone,
        )

    def record(self, text: str, reply: str, is_in_prompt: bool, profile: str | None = None) -> None:
        """Add a turn that the model had no part in to the history.

        The model is shown only those `is_in_prompt`: from a refusal, it would learn to refuse.
        """
        route = self._route(profile)
        window = route.window
        window.expire_history()
        exchange = Exchange(encodable(text).strip(), instructions=route.instructions)
        if not window.closed and window.fits(exchange):
            reply = encodable(reply)
            window.add(replace(exchange, reply=reply, by_skill=True, is_in_prompt=is_in_prompt))
            route.scheduler.history_changed(route.cache, window)

    @property
    def last_exchange(self) -> Exchange | None:
        return next(reversed(self._latest_history().exchanges), None)

    def add(self, exchange: Exchange) -> float:
        """Add an exchange that was no turn, and return its `at`."""
        route = self._route(None)
        route.window.add(exchange)
        route.scheduler.history_changed(route.cache, route.window)
        return route.window.history.spoken_at

    def revise(self, at: float, change: Callable[[Exchange], Exchange | None]) -> None:
        """Change the exchange that was recorded at `at`. None drops it."""
        for route in {route.window: route for route in self._routes.values()}.values():
            before = route.window.history
            route.window.revise(at, change)
            if route.window.history != before:
                route.cache.use(route.window)
                route.cache.compactor.discard()
                route.scheduler.history_changed(route.cache, route.window)

    def set_prefix(self, settings: LlmSettings, schemas: Callable[[str], list[Any]]) -> None:
        """Go on under another system prompt. `schemas` gives the tools for a profile's name."""
        for window in self._windows:
            window.set_prefix(settings, as_json(schemas(window.name)))
        self._first.scheduler.history_changed(self._first.cache, self._first.window)

    def fingerprint(self, profile: str | None = None, *, standalone: bool = False) -> str:
        """A digest of everything but the question that a completion would depend on."""
        route = self._route(profile)
        window = route.window
        settings = window.client.settings
        window.expire_history()
        history = ChatHistory() if standalone else window.history
        model = (settings.url, settings.model or window.client.description, window.max_tokens)
        prefix = (window.prefix.text, window.prefix.tools)
        extras = [settings.extra_body] if settings.extra_body else []
        said = (history.summary, history.exchanges)
        return digest(model, prefix, route.instructions, *said, *extras)

    def prefill(self, partial_text: str, profile: str | None = None) -> None:
        """Prefill the start of the next message in the background, where that is free and pays."""
        route = self._route(profile)
        interim = Exchange(encodable(partial_text).strip(), instructions=route.instructions)
        route.scheduler.prefill(route.cache, route.window, interim)

    @contextmanager
    def in_turn(self, profile: str | None = None) -> Iterator[None]:
        """Hold this through a turn: a cold model loads, and work that can wait does."""
        route = self._route(profile) if profile else self._first
        with ExitStack() as stack:
            stack.enter_context(route.scheduler.in_turn(route.cache))
            for scheduler in self._schedulers:
                if scheduler is not route.scheduler:
                    stack.enter_context(scheduler.turn_elsewhere())
            yield

    def reset(self) -> asyncio.Future[None] | None:
        """Clear the histories of all profiles. Completions under way will not be recorded.

        A persistent chat gives the erasure of its file, which may fail.
        """
        for window in self._windows:
            window.reset()
        self._first.scheduler.history_changed(self._first.cache, self._first.window)
        return self._file.erase() if self._file else None

    def _latest_history(self) -> ChatHistory:
        histories = (window.history for window in self._windows)
        return max(histories, key=lambda history: history.spoken_at)

    def _route(self, profile: str | None) -> ProfileRoute:
        if route := self._routes.get(profile or DEFAULT):
            return route
        raise UsageError(f"There is no profile {profile!r}; choose from {', '.join(self._routes)}.")
