"""The language models of one engine, shared by the chats of its sessions."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, Self

from voiced.config.sections.llm import LlmSettings
from voiced.config.sections.profiles import DEFAULT, Profile
from voiced.config.sections.speed import SpeedSettings
from voiced.events import Bus
from voiced.llm.base import LLM
from voiced.llm.cache.chat_cache import GiveWay
from voiced.llm.cache.scheduler import BackgroundScheduler
from voiced.llm.chat import Chat, ProfileRoute
from voiced.llm.client import ModelClient
from voiced.llm.context.history import HistoryFile
from voiced.llm.context.prompt import Prefix, as_json
from voiced.llm.context.window import ContextWindow
from voiced.llm.providers.custom import CustomBackend

# Gives the schemas of the tools with these names, or of all tools for None.
Schemas = Callable[[Sequence[str] | None], list[dict[str, Any]]]


class LLMPool:
    """Owns the back ends, their background work and their cache slots. The first chat loads them.

    `llm` answers for every profile, in place of the configured server. `sessions` is how many
    chats get slots of their own on the embedded server; further ones share a slot. With
    `keep_alive`, the pool keeps models loaded, follows the context files, and waits in the
    background for a server that is not there yet.
    """

    def __init__(
        self,
        settings: LlmSettings,
        speed: SpeedSettings,
        bus: Bus,
        *,
        llm: LLM | None = None,
        sessions: int = 1,
        keep_alive: bool,
    ) -> None:
        self._settings = settings
        self._speed = speed
        self._bus = bus
        self._llm = llm
        self._sessions = sessions
        self._keep_alive = keep_alive
        self._schedulers: dict[str | None, BackgroundScheduler] = {}  # by model name
        self._stack = AsyncExitStack()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._stack.aclose()

    @asynccontextmanager
    async def chat(
        self,
        *,
        settings: LlmSettings | None = None,
        profiles: Mapping[str, Profile] | None = None,
        schemas: Schemas | None = None,
        max_rounds: int = 4,
        persistent: bool,
        first: str | None = None,
        give_way: GiveWay | None = None,
    ) -> AsyncIterator[Chat]:
        """Open a chat, warmed for the profile `first`. Close it before the pool.

        A persistent chat keeps its histories in history.json, so there can be one at a time.
        `settings` gives it a prefix, a token limit and a lifetime of its own.
        `give_way` is awaited before its warm-up, and before each request for a reply.
        """
        profiles = {DEFAULT: Profile(), **dict(sorted((profiles or {}).items()))}
        settings = settings or self._settings
        file = HistoryFile(settings.forget_after_minutes) if persistent else None
        windows = self._windows(settings, profiles, schemas, file)
        distinct = list(dict.fromkeys(windows.values()))
        async with AsyncExitStack() as stack:
            if file:
                stack.push_async_callback(file.aclose)
                stored = file.load([window.name for window in distinct])
                for window in distinct:
                    window.resume(stored[window.name])
                file.start_sweeping()
            caches = {}
            for scheduler in dict.fromkeys(map(self._scheduler, profiles.values())):
                own = [window for window in distinct if window.client is scheduler.client]
                caches[scheduler] = await stack.enter_async_context(
                    scheduler.serving(own, give_way)
                )
            routes = {}
            for name, profile in profiles.items():
                scheduler = self._scheduler(profile)
                cache = caches[scheduler]
                routes[name] = ProfileRoute(profile.instructions, windows[name], cache, scheduler)
            chat = Chat(routes, self._schedulers.values(), file, max_rounds=max_rounds, first=first)
            if give_way:
                await give_way()
            await chat.warm_up()
            yield chat

    def _windows(
        self,
        settings: LlmSettings,
        profiles: Mapping[str, Profile],
        schemas: Schemas | None,
        file: HistoryFile | None,
    ) -> dict[str, ContextWindow]:
        """Profiles with the same model and tools share a window, named after the first of them."""
        shared: dict[tuple[ModelClient, tuple[str, ...]], ContextWindow] = {}
        windows = {}
        for name, profile in profiles.items():
            client = self._scheduler(profile).client
            tools = as_json(schemas(profile.tools) if schemas else ())
            if (client, tools) not in shared:
                prefix = Prefix.read(settings, tools)
                window = ContextWindow(client, prefix, file, name, profile.instructions, settings)
                shared[client, tools] = window
            windows[name] = shared[client, tools]
        return windows

    def _scheduler(self, profile: Profile) -> BackgroundScheduler:
        model = None if self._llm else profile.model or self._settings.model
        if model not in self._schedulers:
            client = self._client(model)
            scheduler = BackgroundScheduler(
                client, self._speed, self._bus, keep_alive=self._keep_alive
            )
            self._stack.push_async_callback(scheduler.aclose)
            self._schedulers[model] = scheduler
        return self._schedulers[model]

    def _client(self, model: str | None) -> ModelClient:
        settings = self._settings
        if self._llm:
            settings = settings.model_copy(update={"url": None, "model": None})
            return ModelClient(settings, CustomBackend(self._llm, settings))
        if model != settings.model:
            settings = settings.model_copy(update={"model": model, "projector": None})
        return ModelClient(settings, sessions=self._sessions)
