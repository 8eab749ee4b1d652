"""One answer, as a stream of the text that may be shown and spoken."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from voiced.errors import VoicedError
from voiced.events import CacheOutcome
from voiced.llm.backend import ContextFullError, Prompt, UnreachableError
from voiced.llm.history import Conversation
from voiced.llm.keeper import Keeper
from voiced.llm.memory import Memory
from voiced.llm.prompt import render
from voiced.llm.thoughts import ThoughtFilter
from voiced.llm.wire import BrokenStreamError

RETRY_PAUSE = 0.1


class Reply:
    """The request goes out when iteration starts. Cancelling closes its connection."""

    def __init__(self, text: str, memory: Memory, keeper: Keeper, max_tokens: int) -> None:
        self.model = ""
        self.sent_at: float | None = None
        self.first_token_at: float | None = None
        self.cache: CacheOutcome = "unknown"
        self.cache_cause = ""
        self.fresh_tokens: int | None = None
        self._text, self._memory, self._keeper = text, memory, keeper
        self._max_tokens = max_tokens

    async def __aiter__(self) -> AsyncGenerator[str, None]:
        self.sent_at = asyncio.get_running_loop().time()
        memory, shortened = self._memory, False
        with self._keeper.replying():
            for last_try in (False, True):
                try:
                    await self._load()
                    prompt = (
                        render(memory.head, Conversation(), self._text)
                        if shortened
                        else memory.prompt(self._text)
                    )
                    async with aclosing(self._visible(prompt)) as texts:
                        async for text in texts:
                            yield text
                    break
                except (BrokenStreamError, UnreachableError, ContextFullError) as error:
                    if last_try or self.first_token_at is not None:  # never say anything twice
                        raise
                    shortened = isinstance(error, ContextFullError)
                await asyncio.sleep(RETRY_PAUSE)
        if self.first_token_at is None:
            raise VoicedError(
                f"{self.model} gave no answer; ask again, and if it only reasons, "
                "choose another model or raise llm.max_tokens."
            )

    async def _load(self) -> None:
        was_loaded = self._memory.model.loaded
        backend = await self._memory.model.ready()
        self.model = backend.model
        if not was_loaded and not backend.metered:
            self.cache, self.cache_cause = "cold", "the model had to be loaded"

    async def _visible(self, prompt: Prompt) -> AsyncGenerator[str, None]:
        thoughts = ThoughtFilter()
        async with aclosing(self._memory.model.stream(prompt, self._max_tokens)) as stream:
            async for item in stream:
                if isinstance(item, str):
                    text = thoughts.feed(item)
                else:
                    text, self.fresh_tokens = thoughts.flush(), item.fresh_tokens
                    if self.cache != "cold":
                        self.cache, self.cache_cause = item.outcome, item.cause
                if text:
                    if self.first_token_at is None:
                        self.first_token_at = asyncio.get_running_loop().time()
                    yield text
