"""One model's back end, and what is known of its state. Every request passes through here."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import replace
from functools import partial

from voiced.config.sections.llm import LlmSettings
from voiced.llm.answer import AnswerReader, StreamEnd
from voiced.llm.base import Usage
from voiced.llm.cache.tracker import CacheReport, CacheTracker
from voiced.llm.providers.backend import (
    REASONING_TOKENS,
    Backend,
    Prompt,
    PromptMessage,
    RawToolCall,
    ToolsRefusedError,
    UnreachableError,
    Unspoken,
    unsupported,
)
from voiced.llm.providers.discovery import connect, looks_metered
from voiced.llm.text_calls.stream import Answer, with_text_calls

log = logging.getLogger(__name__)

MOST_PREFILL_EVENTS = 16


class ModelClient:
    """Connects on first use, unless it is given a `backend`.

    The embedded server gets as many cache slots as `sessions` chats need, going by the largest
    chat so far when it first starts.
    """

    def __init__(
        self, settings: LlmSettings, backend: Backend | None = None, sessions: int = 1
    ) -> None:
        self.settings = settings
        self.backend = backend
        self.tracker = CacheTracker()
        self.loaded = False
        self._reader = AnswerReader(settings)
        self.usage = Usage()  # of the last finished request
        self._sessions = sessions
        self._slots_per_chat = 1
        self._prefixes: dict[int, Callable[[], Prompt]] = {}  # by slot
        self._restored: set[int] = set()  # slots filled from a snapshot, and not used since
        self._started: Counter[int] = Counter()  # requests, by the server's slot
        self._finished: Counter[int] = Counter()
        self._loading: asyncio.Task[Backend] | None = None
        self._refuses_tools = False
        self._tools_expected = False
        self._warned_of_tools = False

    @property
    def description(self) -> str:
        if self.backend is None:
            return f"waiting for {self.settings.url or 'a language model'}"
        return f"{self.backend.model} on {self.backend.name}"

    @property
    def is_metered(self) -> bool:
        return self.backend.metered if self.backend else looks_metered(self.settings)

    @property
    def can_call_tools(self) -> bool:
        """True until the server says otherwise, or refuses them."""
        return not (self._refuses_tools or (self.backend and "tools" in self.backend.lacks))

    def expect_tools(self) -> None:
        """Note that the user has set up tools for this model, and must hear if it gets none."""
        self._tools_expected = True
        self._warn_of_tools()

    def expect_chat(self, slots: int) -> None:
        """Note how many slots one chat takes."""
        self._slots_per_chat = max(self._slots_per_chat, slots)

    @property
    def free_slot(self) -> int:
        """The lowest slot that nobody has claimed. It may be beyond the server's last."""
        return min(set(range(len(self._prefixes) + 1)) - self._prefixes.keys())

    def claim_slot(self, prefix: Callable[[], Prompt]) -> int:
        """Take `free_slot`. Whenever the model loads, the snapshot of `prefix()` goes into it."""
        slot = self.free_slot
        self._prefixes[slot] = prefix
        return slot

    def release_slot(self, slot: int) -> None:
        del self._prefixes[slot]
        self._restored.discard(slot)

    def is_restored(self, slot: int) -> bool:
        """Whether the slot was filled from a snapshot that no prefill has confirmed yet."""
        return slot in self._restored

    async def ready(self) -> Backend:
        """The back end with its model loaded. A caller that is cancelled leaves the load going."""
        if self.backend and self.loaded:
            return self.backend
        if self._loading is None or self._loading.done():
            self._loading = asyncio.create_task(self._load())
            self._loading.add_done_callback(lambda task: task.cancelled() or task.exception())
        loading = self._loading
        await asyncio.wait([loading])  # `shield` would log a failure that no caller awaits
        return loading.result()

    def mark_unloaded(self) -> None:
        self.loaded = False
        self._restored.clear()
        self.tracker.clear()

    async def answer(self, prompt: Prompt, max_tokens: int) -> Answer:
        """The reply's text without reasoning, its tool calls however written, then a StreamEnd."""
        backend = await self.ready()
        ask = partial(self._answer, max_tokens=max_tokens)
        stream = with_text_calls(ask, prompt, can_require_call=backend.can_require_call)
        async with aclosing(stream) as items:
            async for item in items:
                yield item

    async def _answer(self, prompt: Prompt, max_tokens: int) -> Answer:
        """If reasoning that nobody expected uses up `max_tokens`, asks again with more."""
        backend = await self.ready()
        answered = False
        while True:
            had_room = backend.reasons
            stream = self._stream(prompt, max_tokens)
            async with aclosing(self._reader.read(stream, backend, max_tokens)) as items:
                async for item in items:
                    if not isinstance(item, StreamEnd):
                        answered = True
                        yield item
                    elif answered or had_room or not item.truncated:
                        yield item
                        return
            backend.expect_reasoning()

    async def prefill(self, prompt: Prompt) -> CacheReport:
        """Get a prompt into the cache. One token is the least that servers will generate."""
        self._restored.discard(prompt[0].slot)
        async with aclosing(self._stream(prompt, 1)) as items:
            pieces = 0
            async for item in items:
                if isinstance(item, StreamEnd):
                    return item.cache
                pieces += 1
                if pieces > MOST_PREFILL_EVENTS:  # the server ignores the limit
                    break
        return CacheReport()

    async def prefill_alone(self, prompt: Prompt) -> bool:
        """Prefill, and tell whether no other request was in the slot meanwhile."""
        slot = self.tracker.slot(prompt)
        finished = self._finished[slot]
        await self.prefill(prompt)
        return self._started[slot] == finished + 1

    async def restore(self, prefix: Prompt) -> None:
        """Fill the prefix's slot from a snapshot, if there is one and the slot is its own."""
        slot = prefix[0].slot
        if self.backend and slot < self.backend.slots and await self.backend.restore(prefix):
            self._restored.add(slot)
            self.tracker.assume(prefix)

    async def aclose(self) -> None:
        if self._loading:
            self._loading.cancel()
            await asyncio.wait([self._loading])
        if self.backend:
            await self.backend.aclose()

    async def _stream(
        self, prompt: Prompt, max_tokens: int
    ) -> AsyncGenerator[str | Unspoken | RawToolCall | StreamEnd]:
        """All that the model sends, inline reasoning included, then a StreamEnd."""
        backend = await self.ready()
        # History may hold images from before a change of model.
        blind = "vision" in backend.lacks and any(message.images for message in prompt)
        sent = [replace(message, images=()) for message in prompt] if blind else prompt
        now = asyncio.get_running_loop().time
        sent_at = now()
        first_item_seconds: float | None = None
        written: list[str] = []
        end = StreamEnd(CacheReport(), truncated=True)  # unless the server ends the reply itself
        slot = self.tracker.slot(prompt)
        self._started[slot] += 1
        try:
            async with aclosing(backend.stream(sent, max_tokens)) as stream:
                async for item in stream:
                    if item is not Unspoken.OTHER:  # which may come before the prefill
                        first_item_seconds = first_item_seconds or now() - sent_at
                    if isinstance(item, Usage):
                        seconds = item.prefill_seconds or first_item_seconds
                        self.usage = replace(item, prefill_seconds=seconds)
                        end = StreamEnd(self.tracker.assess(prompt, self.usage), item.truncated)
                    elif not isinstance(item, str):
                        yield item
                    elif len(written) < max_tokens + REASONING_TOKENS:
                        written.append(item)
                        yield item
                    else:
                        break
        except UnreachableError:
            self.mark_unloaded()
            raise
        except ToolsRefusedError:
            self._refuses_tools = True
            self._warn_of_tools()
            raise
        finally:
            self._finished[slot] += 1
            if first_item_seconds is None:  # only what was cached before is certain
                self.tracker.keep_common_start(prompt)
            else:
                self.tracker.assume((*prompt, PromptMessage("assistant", "".join(written))))
        yield end

    async def _load(self) -> Backend:
        known = self.description
        if self.backend is None:
            self.backend = await connect(self.settings, self._sessions * self._slots_per_chat)
        backend = self.backend
        if backend.allows_prefill:
            await backend.load()
            self.tracker.clear(backend.slots)
            for prefix in [prefix() for prefix in self._prefixes.values()]:
                await self.restore(prefix)
        if self.description != known:
            log.info("Language model: %s, %d tokens", self.description, backend.context_tokens)
        self.loaded = True
        self._warn_of_tools()
        return backend

    def _warn_of_tools(self) -> None:
        is_due = self._tools_expected and not (self.can_call_tools or self._warned_of_tools)
        if is_due and self.backend:
            self._warned_of_tools = True
            log.warning("%s", unsupported(self.backend.model, "tools"))
