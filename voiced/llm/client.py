"""The chosen back end, with what we know of its state. Every request passes through here."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import replace

from voiced.config.sections.llm import LlmSettings
from voiced.llm.cache.tracker import CacheReport, CacheTracker
from voiced.llm.providers.backend import (
    Backend,
    Prompt,
    PromptMessage,
    RawToolCall,
    UnreachableError,
    Usage,
    unable,
)
from voiced.llm.providers.discovery import connect

log = logging.getLogger(__name__)


class ModelClient:
    def __init__(self, settings: LlmSettings) -> None:
        self.settings = settings
        self.prefixes: list[Callable[[], Prompt]] = []  # by slot
        self.tracker = CacheTracker()
        self.backend: Backend | None = None
        self.loaded = False
        self.restored: set[int] = (
            set()
        )  # prefixes from a snapshot that no request has confirmed yet
        self.usage = Usage()  # of the last finished request
        self._loading: asyncio.Task[Backend] | None = None

    @property
    def description(self) -> str:
        if self.backend is None:
            return f"waiting for {self.settings.url or 'a language model'}"
        return f"{self.backend.model} on {self.backend.name}"

    async def ready(self) -> Backend:
        """The back end with its model loaded. A caller that is cancelled leaves the load going."""
        if self.backend and self.loaded:
            return self.backend
        if self._loading is None or self._loading.done():
            self._loading = asyncio.create_task(self._load())
            self._loading.add_done_callback(lambda task: task.cancelled() or task.exception())
        return await asyncio.shield(self._loading)

    def lost(self) -> None:
        self.loaded = False
        self.restored.clear()
        self.tracker.forget()

    def check_tools(self, prompt: Prompt) -> None:
        """llama-server would leave them out without a word."""
        if self.backend and prompt[0].tools and "tools" in self.backend.lacks:
            raise unable(self.backend.model, "tools")

    async def stream(
        self, prompt: Prompt, max_tokens: int
    ) -> AsyncGenerator[str | RawToolCall | CacheReport, None]:
        """The reply's text and calls, then the truth about the cache."""
        backend = await self.ready()
        self.check_tools(prompt)
        # History may hold images from before a change of model.
        blind = "vision" in backend.lacks and any(message.images for message in prompt)
        sent = [replace(message, images=()) for message in prompt] if blind else prompt
        now = asyncio.get_running_loop().time
        sent_at, waited, usage = now(), None, None
        written: list[str] = []
        try:
            async with aclosing(backend.stream(sent, max_tokens)) as stream:
                async for item in stream:
                    waited = waited or now() - sent_at
                    if isinstance(item, Usage):
                        usage = replace(item, prefill_seconds=item.prefill_seconds or waited)
                    elif isinstance(item, RawToolCall):
                        yield item
                    elif len(written) < max_tokens:
                        written.append(item)
                        yield item
                    else:
                        break
            if usage:
                self.usage = usage
            verdict = self.tracker.judge(prompt, usage) if usage else CacheReport()
        except UnreachableError:
            self.lost()
            raise
        finally:
            if waited is None:
                self.tracker.abandoned(prompt)
            else:
                self.tracker.assume((*prompt, PromptMessage("assistant", "".join(written))))
        yield verdict

    async def read(self, prompt: Prompt) -> CacheReport:
        """Have the server read a prompt. One token is the least that servers will write."""
        *_, verdict = [item async for item in self.stream(prompt, 1)]
        assert isinstance(verdict, CacheReport)
        return verdict

    async def aclose(self) -> None:
        if self._loading:
            self._loading.cancel()
            await asyncio.wait([self._loading])
        if self.backend:
            await self.backend.aclose()

    async def _load(self) -> Backend:
        known = self.description
        backend = self.backend = self.backend or await connect(self.settings, len(self.prefixes))
        if not backend.metered:
            await backend.load()
            self.tracker.slots = backend.slots
            for slot, prefix in enumerate([prefix() for prefix in self.prefixes[: backend.slots]]):
                if await backend.restore(prefix):
                    self.restored.add(slot)
                    self.tracker.assume(prefix)
        if self.description != known:
            log.info("Language model: %s, %d tokens", self.description, backend.context_tokens)
        self.loaded = True
        return backend
