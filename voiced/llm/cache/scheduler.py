"""One model's background task: loading, prefill, compaction and keep-alive, in short steps."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress

from voiced.config.sections.speed import SpeedSettings
from voiced.errors import UsageError, VoicedError
from voiced.events import Bus, Failure
from voiced.llm.cache.chat_cache import ChatCache, GiveWay, HoldCounter
from voiced.llm.cache.keep_alive import KeepAlivePolicy
from voiced.llm.cache.prefill import Prefiller
from voiced.llm.client import ModelClient
from voiced.llm.context.history import Exchange
from voiced.llm.context.window import ContextWindow
from voiced.llm.providers.backend import Backend, ToolsRefusedError, UnreachableError
from voiced.llm.providers.http import BrokenStreamError

log = logging.getLogger(__name__)

POLL_SECONDS = 2.0
RETRY_SECONDS = 60.0
LULL_SECONDS = 15.0  # after so long, no turn is likely to come in the next moment
PAUSE_SECONDS = 60.0  # and after so long, the conversation has most likely paused


class BackgroundScheduler:
    """Serves all chats on one model, the most recently used first, and gives way to turns."""

    def __init__(
        self, client: ModelClient, speed: SpeedSettings, bus: Bus, *, keep_alive: bool
    ) -> None:
        self.client = client
        self._speed = speed
        self._bus = bus
        self._keep_alive = keep_alive
        self._policy = KeepAlivePolicy(client.settings)
        self._chats: list[ChatCache] = []  # the most recently used first
        self._pauses = HoldCounter()
        self._turns_elsewhere = HoldCounter()  # on the pool's other models
        self._wake = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._summarising: asyncio.Task[None] | None = None
        self._calibrated = False
        self._last_error = ""

    async def aclose(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
            self._task = None
        await self.client.aclose()

    @asynccontextmanager
    async def serving(
        self, windows: Sequence[ContextWindow], give_way: GiveWay | None = None
    ) -> AsyncIterator[ChatCache]:
        """Give a chat's windows their cache slots, and do their background work."""
        chat = ChatCache(windows, give_way)
        self.client.expect_chat(len(windows))
        for window in windows:
            window.claim_slot()
        self._chats.append(chat)
        self._task = self._task or asyncio.create_task(self._run())
        try:
            yield chat
        finally:
            self._chats.remove(chat)
            await self._release(chat)

    async def warm_up(self, chat: ChatCache, window: ContextWindow) -> None:
        """Only a wrong setting fails this. Built-in commands work without a model."""
        try:
            with self.generating(chat, window):
                try:
                    await chat.prefiller.warm_up()
                except ToolsRefusedError:  # the window leaves them out from now on
                    await chat.prefiller.warm_up()
            self._calibrated = True
        except UsageError:
            raise
        except VoicedError as error:
            self._report(error)

    @contextmanager
    def in_turn(self, chat: ChatCache) -> Iterator[None]:
        """The model is loaded and the chat's prompt prefilled; all that can wait does."""
        if not chat.turns:
            self._policy.check_now()
        try:
            with chat.in_turn():
                self._note_use(chat)
                yield
        finally:
            self._note_use(chat)

    @contextmanager
    def turn_elsewhere(self) -> Iterator[None]:
        """Leave the cores to another model, unless this one has a turn too."""
        self._stop_summarising()
        try:
            with self._turns_elsewhere.hold():
                yield
        finally:
            self._wake.set()

    @contextmanager
    def generating(self, chat: ChatCache, window: ContextWindow) -> Iterator[None]:
        """No background step begins, so that the caller's requests have the server."""
        chat.use(window)
        self._note_use(chat)
        try:
            with self._pauses.hold():
                yield
        finally:
            self._note_use(chat)

    @contextmanager
    def keeping_slot(self, chat: ChatCache) -> Iterator[None]:
        """Nothing is prefilled over the chat's reply, which its history does not have yet."""
        try:
            with chat.completions.hold():
                yield
        finally:
            self._wake.set()

    def prefill(self, chat: ChatCache, window: ContextWindow, interim: Exchange) -> None:
        if self._speed.prefill:
            chat.set_interim(window, interim)
            self._wake.set()

    def history_changed(self, chat: ChatCache, window: ContextWindow) -> None:
        chat.history_changed(window)
        self._note_use(chat)

    @property
    def _any_turn(self) -> bool:
        return any(chat.turns for chat in self._chats)

    @property
    def _is_paused(self) -> bool:
        return bool(self._pauses or (self._turns_elsewhere and not self._any_turn))

    def _note_use(self, chat: ChatCache) -> None:
        self._chats.sort(key=lambda other: other is not chat)
        self._policy.used()
        self._stop_summarising()
        self._wake.set()

    def _stop_summarising(self) -> None:
        if self._summarising:
            self._summarising.cancel()

    async def _release(self, closed: ChatCache) -> None:
        """Give a closed chat's slots to windows that share one, and forget what it said."""
        if (stopped := self._task) is None:
            return  # the pool was closed first
        stopped.cancel()  # its step may be for that chat
        self._task = asyncio.create_task(self._run(after=stopped))
        tracker = self.client.tracker
        windows = [window for chat in self._chats for window in chat.windows]
        prefixes = [window.prefix_prompt() for window in closed.windows]
        for window in closed.windows:
            window.close()
        for window in sorted(windows, key=lambda window: -window.slot):
            if self.client.free_slot < tracker.slots <= window.slot:
                window.claim_slot()
        await asyncio.wait([stopped])
        for prefix in prefixes:
            prompts = [prefix, *(window.prompt() for window in windows)]
            in_slot = [prompt for prompt in prompts if tracker.slot(prompt) == tracker.slot(prefix)]
            tracker.keep_common_start(max(in_slot, key=tracker.cached_length))

    async def _run(self, after: asyncio.Task[None] | None = None) -> None:
        if after:
            await asyncio.wait([after])
            del after  # its traceback holds what it was working on
        pause = POLL_SECONDS
        while True:
            self._wake.clear()
            try:
                if not self._is_paused and await self._step():
                    await asyncio.sleep(0)
                    continue
                self._last_error = ""
                pause = POLL_SECONDS
            except ToolsRefusedError:  # the next step goes without them
                continue
            except VoicedError as error:
                self._report(error)
                absent = isinstance(error, UnreachableError)
                pause = POLL_SECONDS if absent else min(pause * 2, RETRY_SECONDS)
            except Exception:  # turns still work without this task, but would quietly get slow
                log.exception("Keeping the language model warm failed")
                pause = RETRY_SECONDS
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._wake.wait()

    async def _step(self) -> bool:
        """Do the most urgent thing. Like each method below, returns whether there was any."""
        for chat in self._chats:
            if not chat.turns:
                self._tidy(chat)
        if await self._follow_files():
            return True
        backend = self.client.backend
        if not (backend and self.client.loaded):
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
        if self.client.loaded and self._policy.idle_seconds >= LULL_SECONDS:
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
        if not (self._any_turn or (self._keep_alive and self._policy.may_load)):
            return False
        await self.client.ready()
        self._policy.pinged()
        return True

    async def _check_loaded(self, backend: Backend) -> bool:
        if not (self._policy.should_check and (self._keep_alive or self._any_turn)):
            return False
        self._policy.checked()
        try:
            loaded = await backend.is_loaded()
        except UnreachableError:
            self.client.mark_unloaded()
            raise
        if not loaded:
            log.info("The language model is no longer loaded.")
            self.client.mark_unloaded()
            if backend.swaps_models:
                self._policy.swapped_out()
            else:
                self._policy.evicted()
        return True

    def _slot_owners(self) -> list[tuple[ChatCache, ContextWindow]]:
        """The window that each slot can be warmed for now, the most urgent first."""
        chats = sorted(self._chats, key=lambda chat: not chat.turns)
        current = [(chat, chat.current) for chat in chats]
        slots = self.client.tracker.slots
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
        if self._any_turn or not self._keep_alive:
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
        if self._calibrated or self._any_turn or not self._chats:
            return False
        await self._chats[0].prefiller.calibrate()
        self._calibrated = True
        return True

    async def _compact(self) -> bool:
        if self._any_turn:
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
        if self._any_turn or not self._keep_alive:
            return False
        if self._policy.should_unload:
            log.info("Unloading the idle language model.")
            self.client.mark_unloaded()
            self._policy.swapped_out()  # or the memory that this frees would have it loaded again
            await backend.unload()
            return True
        if self._policy.should_ping:
            self._policy.pinged()
            await (self._chats[0].prefiller.ping() if self._chats else backend.load())
            return True
        return False

    def _report(self, error: VoicedError) -> None:
        """Report each error once. An absent server is no failure until a turn needs it."""
        if str(error) == self._last_error:
            return
        self._last_error = str(error)
        if not (self._keep_alive or self._calibrated):
            log.debug("No language model: %s", error)  # a question for it fails in the same words
        elif isinstance(error, UnreachableError | BrokenStreamError):
            log.warning("%s Waiting for it.", error)
        else:
            self._bus.publish(Failure(str(error)))
