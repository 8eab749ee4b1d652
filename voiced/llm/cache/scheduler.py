"""Runs one model's background steps, and holds them back while a turn needs the server."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress

from voiced.config.sections.speed import SpeedSettings
from voiced.errors import UsageError, VoicedError
from voiced.events import Bus, Failure
from voiced.llm.cache.chat_cache import ChatCache, GiveWay, HoldCounter
from voiced.llm.cache.keep_alive import KeepAlivePolicy
from voiced.llm.cache.steps import BackgroundSteps
from voiced.llm.client import ModelClient
from voiced.llm.context.history import Exchange
from voiced.llm.context.window import ContextWindow
from voiced.llm.providers.backend import ToolsRefusedError, UnreachableError
from voiced.llm.providers.http import BrokenStreamError

log = logging.getLogger(__name__)

POLL_SECONDS = 2.0
RETRY_SECONDS = 60.0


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
        self._steps = BackgroundSteps(
            client, self._chats, self._policy, speed, bus, keep_alive=keep_alive
        )
        self._pauses = HoldCounter()
        self._turns_elsewhere = HoldCounter()  # on the pool's other models
        self._wake = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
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
            self._steps.is_calibrated = True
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
        self._steps.stop_summarising()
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
    def _is_paused(self) -> bool:
        return bool(self._pauses or (self._turns_elsewhere and not self._steps.any_turn))

    def _note_use(self, chat: ChatCache) -> None:
        self._chats.sort(key=lambda other: other is not chat)
        self._policy.used()
        self._steps.stop_summarising()
        self._wake.set()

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
                if not self._is_paused and await self._steps.take():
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

    def _report(self, error: VoicedError) -> None:
        """Report each error once. An absent server is no failure until a turn needs it."""
        if str(error) == self._last_error:
            return
        self._last_error = str(error)
        if not (self._keep_alive or self._steps.is_calibrated):
            log.debug("No language model: %s", error)  # a question for it fails in the same words
        elif isinstance(error, UnreachableError | BrokenStreamError):
            log.warning("%s Waiting for it.", error)
        else:
            self._bus.publish(Failure(str(error)))
