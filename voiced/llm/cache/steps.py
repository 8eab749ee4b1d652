"""The work between turns, by urgency: loading, prefill, compaction and keep-alive."""

import asyncio
import logging
from collections.abc import Sequence

from voiced.config.sections.speed import SpeedSettings
from voiced.errors import UsageError
from voiced.events import Bus, Failure
from voiced.llm.cache.chat_cache import ChatCache
from voiced.llm.cache.keep_alive import KeepAlivePolicy
from voiced.llm.cache.prefill import Prefiller
from voiced.llm.client import ModelClient
from voiced.llm.context.window import ContextWindow
from voiced.llm.providers.backend import Backend, UnreachableError

log = logging.getLogger(__name__)

LULL_SECONDS = 15.0  # after so long, no turn is likely to come in the next moment
PAUSE_SECONDS = 60.0  # and after so long, the conversation has most likely paused


class BackgroundSteps:
    """Each step is short, so that a turn never waits long. The scheduler says when to take one."""

    def __init__(
        self,
        client: ModelClient,
        chats: Sequence[ChatCache],
        policy: KeepAlivePolicy,
        speed: SpeedSettings,
        bus: Bus,
        *,
        keep_alive: bool,
    ) -> None:
        """`chats` is the scheduler's own list, the most recently used first."""
        self.is_calibrated = False
        self._client = client
        self._chats = chats
        self._policy = policy
        self._speed = speed
        self._bus = bus
        self._keep_alive = keep_alive
        self._summarising: asyncio.Task[None] | None = None

    @property
    def any_turn(self) -> bool:
        return any(chat.turns for chat in self._chats)

    def stop_summarising(self) -> None:
        if self._summarising:
            self._summarising.cancel()

    async def take(self) -> bool:
        """Do the most urgent thing. Like each method below, returns whether there was any."""
        for chat in self._chats:
            if not chat.turns:
                self._tidy(chat)
        if await self._follow_files():
            return True
        backend = self._client.backend
        if not (backend and self._client.loaded):
            return await self._load()
        if not backend.allows_prefill:
            return await self._compact()
        return (
            await self._check_loaded(backend)
            or await self._prefill_current_windows()
            or await self._calibrate()
            or await self._compact()
            or await self._ping_or_unload(backend)
            or await self._prefill_other_windows()
        )

    def _tidy(self, chat: ChatCache) -> None:
        chat.expire_histories()
        if self._client.loaded and self._policy.idle_seconds >= LULL_SECONDS:
            chat.compactor.apply()

    async def _follow_files(self) -> bool:
        if not self._keep_alive:
            return False
        for window in [each for chat in self._chats if not chat.turns for each in chat.windows]:
            try:
                if await window.follow_files():
                    return True
            except UsageError as error:
                self._bus.publish(Failure(str(error)))
                return True
        return False

    async def _load(self) -> bool:
        if not (self.any_turn or (self._keep_alive and self._policy.may_load)):
            return False
        await self._client.ready()
        self._policy.pinged()
        return True

    async def _check_loaded(self, backend: Backend) -> bool:
        if not (self._policy.should_check and (self._keep_alive or self.any_turn)):
            return False
        self._policy.checked()
        try:
            loaded = await backend.is_loaded()
        except UnreachableError:
            self._client.mark_unloaded()
            raise
        if not loaded:
            log.info("The language model is no longer loaded.")
            self._client.mark_unloaded()
            if backend.swaps_models:
                self._policy.swapped_out()
            else:
                self._policy.evicted()
        return True

    def _slot_owners(self) -> list[tuple[ChatCache, ContextWindow]]:
        """The window that each slot can be warmed for now, the most urgent first."""
        chats = sorted(self._chats, key=lambda chat: not chat.turns)
        current = [(chat, chat.current) for chat in chats]
        slots = self._client.tracker.slots
        others = [(chat, each) for chat in chats for each in chat.windows if each.slot < slots]
        owners: dict[int, tuple[ChatCache, ContextWindow]] = {}
        for chat, window in current + others:
            owners.setdefault(min(window.slot, slots - 1), (chat, window))
        return [(chat, window) for chat, window in owners.values() if self._may_prefill(chat)]

    def _may_prefill(self, chat: ChatCache) -> bool:
        is_outranked = chat.give_way and any(c.turns and not c.give_way for c in self._chats)
        return not (chat.completions or is_outranked)

    async def _prefill_current_windows(self) -> bool:
        for chat, window in self._slot_owners():
            if window is chat.current and (
                await self._prefill_slice(chat.prefiller) or await chat.prefill_interim()
            ):
                return True
        return False

    async def _prefill_other_windows(self) -> bool:
        if self.any_turn or not self._keep_alive:
            return False
        for chat, window in self._slot_owners():
            if await self._prefill_slice(chat.prefillers[window]):
                return True
        return False

    async def _prefill_slice(self, prefiller: Prefiller) -> bool:
        if due := prefiller.is_due(history=self._speed.rewarm and prefiller.history_breaker.allows):
            await prefiller.step()
        return due

    async def _calibrate(self) -> bool:
        """Make up for a warm-up that found no server."""
        if self.is_calibrated or self.any_turn or not self._chats:
            return False
        await self._chats[0].prefiller.calibrate()
        self.is_calibrated = True
        return True

    async def _compact(self) -> bool:
        if self.any_turn:
            return False
        compactors = [chat.compactor for chat in self._chats]
        work = [each.write for each in compactors if each.is_due]
        if self._policy.idle_seconds >= PAUSE_SECONDS:
            work += [each.clear_backlog for each in compactors if each.has_backlog]
        if not work:
            return False
        self._summarising = task = asyncio.create_task(work[0]())
        try:
            await asyncio.wait([task])
        finally:
            self._summarising = None
            task.cancel()
            await asyncio.wait([task])
        if not task.cancelled():
            task.result()
        return True

    async def _ping_or_unload(self, backend: Backend) -> bool:
        if self.any_turn or not self._keep_alive:
            return False
        if self._policy.should_unload:
            log.info("Unloading the idle language model.")
            self._client.mark_unloaded()
            self._policy.swapped_out()  # or the memory that this frees would have it loaded again
            await backend.unload()
            return True
        if self._policy.should_ping:
            self._policy.pinged()
            await (self._chats[0].prefiller.ping() if self._chats else backend.load())
            return True
        return False
