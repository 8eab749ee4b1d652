"""A conversation with a language model: all that the rest of voiced uses of this package."""

import asyncio
import base64
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack, contextmanager
from typing import Self

from voiced.config.sections.llm import LlmSettings
from voiced.config.sections.profiles import DEFAULT, Profile
from voiced.config.sections.speed import SpeedSettings
from voiced.errors import UsageError
from voiced.events import Bus
from voiced.llm.cache.scheduler import BackgroundScheduler
from voiced.llm.cache.snapshots import digest
from voiced.llm.calls import ToolCall
from voiced.llm.completion import Completion
from voiced.llm.context.history import ChatHistory, Exchange, HistoryFile
from voiced.llm.context.prompt import encodable
from voiced.llm.providers.discovery import choose, looks_metered
from voiced.llm.routes import Route, Schemas, plan

__all__ = ["Chat", "Completion", "ToolCall", "choose"]


class Chat:
    """Entering settles each profile's tools, and warms the back end of the profile `first`.

    A resident chat is the daemon's: it stores its history, keeps the model loaded, follows the
    context files, and waits in the background for a server that is not there yet.
    """

    def __init__(
        self,
        settings: LlmSettings,
        speed: SpeedSettings,
        bus: Bus,
        *,
        resident: bool,
        profiles: Mapping[str, Profile] | None = None,
        schemas: Schemas | None = None,
        max_rounds: int = 4,
        first: str | None = None,
    ) -> None:
        self._settings, self._speed, self._bus, self._resident = settings, speed, bus, resident
        self._profiles, self._schemas = profiles or {}, schemas
        self._max_rounds, self._first = max_rounds, first

    async def __aenter__(self) -> Self:
        file = HistoryFile() if self._resident else None
        self._routes = plan(self._settings, self._profiles, self._schemas, file)
        self._memories = list(dict.fromkeys(route.memory for route in self._routes.values()))
        self._memory = self._route(self._first).memory
        async with AsyncExitStack() as stack:
            if file:
                stack.push_async_callback(file.aclose)
                stored = file.load([memory.name for memory in self._memories])
                for memory in self._memories:
                    memory.resume(stored[memory.name])
            self._keepers = {}
            for model in dict.fromkeys(memory.model for memory in self._memories):
                stack.push_async_callback(model.aclose)
                memories = [memory for memory in self._memories if memory.model is model]
                self._keepers[model] = BackgroundScheduler(
                    memories, self._speed, self._bus, self._resident
                )
            await self._keepers[self._memory.model].start(self._memory)
            for keeper in self._keepers.values():
                task = asyncio.create_task(keeper.run())
                stack.push_async_callback(asyncio.wait, [task])
                stack.callback(task.cancel)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    @property
    def description(self) -> str:
        return self._memory.model.description

    def is_metered(self, profile: str | None) -> bool:
        model = self._route(profile).memory.model
        return model.backend.metered if model.backend else looks_metered(model.settings)

    @property
    def last_reply(self) -> str:
        """What was last heard, under any profile; empty in a new conversation."""
        latest = max((memory.history for memory in self._memories), key=lambda c: c.spoken_at)
        said = ("".join(r.text for r in e.rounds) + e.reply for e in reversed(latest.exchanges))
        return next(filter(None, map(str.strip, said)), "")

    def reply(
        self, text: str, *, profile: str | None = None, images: Sequence[bytes] = ()
    ) -> Completion:
        """The answer to `text`. It leaves no trace until it is recorded, so it may be a guess."""
        return self._reply(text, profile, images, aside=False)

    def aside(self, text: str, profile: str | None = None) -> Completion:
        """The answer as at the start of a new conversation. It is never recorded."""
        return self._reply(text, profile, (), aside=True)

    def fingerprint(self, profile: str | None = None, *, aside: bool = False) -> str:
        """A digest of all but the question that a reply, or else an aside, would depend on."""
        route = self._route(profile)
        memory, settings = route.memory, route.memory.model.settings
        memory.forget_if_silent()
        past = ChatHistory() if aside else memory.history
        model = (settings.url, settings.model or memory.model.description, settings.max_tokens)
        prefix = (memory.prefix.text, memory.prefix.tools)
        return digest(model, prefix, route.instructions, past.summary, past.exchanges)

    def prefill(self, partial_text: str, profile: str | None = None) -> None:
        """Let the server read the start of the next message, where that is free and pays."""
        if self._speed.prefill:
            route = self._route(profile)
            partial = Exchange(encodable(partial_text).strip(), instructions=route.instructions)
            self._keepers[route.memory.model].prefill(route.memory, partial)

    @contextmanager
    def attending(self, profile: str | None = None) -> Iterator[None]:
        """Hold this through a turn: a cold model loads, and work that can wait does."""
        wanted = self._route(profile or self._first).memory.model
        with ExitStack() as stack:
            for model, keeper in self._keepers.items():
                stack.enter_context(keeper.attending() if model is wanted else keeper.paused())
            yield

    def reset(self) -> None:
        """End the conversations of all profiles."""
        for memory in self._memories:
            memory.become(ChatHistory())
        self._keepers[self._memory.model].conversation_changed(self._memory)

    def _reply(
        self, text: str, profile: str | None, images: Sequence[bytes], *, aside: bool
    ) -> Completion:
        route = self._route(profile)
        encoded = tuple(base64.b64encode(image).decode() for image in images)
        asked = Exchange(encodable(text), instructions=route.instructions, images=encoded)
        keeper = self._keepers[route.memory.model]
        return Completion(asked, route.memory, keeper, self._max_rounds, aside=aside)

    def _route(self, profile: str | None) -> Route:
        if route := self._routes.get(profile or DEFAULT):
            return route
        raise UsageError(f"There is no profile {profile!r}; choose from {', '.join(self._routes)}.")
