"""One answer, as a stream of the text that may be spoken and of the tool calls to be made."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace

from voiced.errors import VoicedError
from voiced.events import CacheOutcome
from voiced.llm.cache.scheduler import BackgroundScheduler
from voiced.llm.cache.tracker import CacheReport
from voiced.llm.calls import OpenRound, ToolCall
from voiced.llm.context import clock
from voiced.llm.context.history import ChatHistory, Exchange
from voiced.llm.context.prompt import encodable, render
from voiced.llm.context.window import ContextWindow
from voiced.llm.providers.backend import (
    ContextFullError,
    Prompt,
    RawToolCall,
    UnreachableError,
    unable,
)
from voiced.llm.providers.http import BrokenStreamError
from voiced.llm.reasoning import ReasoningFilter

RETRY_PAUSE = 0.1
GAVE_UP = "I reached my limit of tool calls, so this is not finished."


class Completion:
    """The request goes out when iteration starts. Cancelling closes its connection."""

    def __init__(
        self,
        asked: Exchange,
        memory: ContextWindow,
        keeper: BackgroundScheduler,
        max_rounds: int,
        *,
        aside: bool,
    ) -> None:
        note = clock.note_for(asked.user)
        self.model = ""
        self.sent_at: float | None = None
        self.first_token_at: float | None = None
        self.cache: CacheOutcome = "unknown"  # of the first request, like the next two
        self.cache_cause = ""
        self.fresh_tokens: int | None = None
        self.used_clock = bool(note)
        self._asked = replace(asked, user=asked.user.strip() + note)
        self._memory, self._keeper = memory, keeper
        self._max_rounds, self._aside = max_rounds, aside
        self._rounds: list[OpenRound] = []

    @property
    def used_tools(self) -> bool:
        return bool(self._rounds)

    def record(self, heard_text: str, interrupted: bool = False) -> None:
        """Add the turn to history. `heard_text` is the text of all rounds, as far as heard."""
        # An image that the server never took might make it refuse every later turn.
        if self._aside or (self._asked.images and self.first_token_at is None):
            return
        heard, before = encodable(heard_text), "".join(round_.text for round_ in self._rounds)
        last = "" if before.startswith(heard) else heard.removeprefix(before)
        exchange = replace(self._so_far(), reply=last, interrupted=interrupted)
        self._keeper.record(self._memory, exchange)

    async def __aiter__(self) -> AsyncGenerator[str | ToolCall, None]:
        self.sent_at = asyncio.get_running_loop().time()
        with self._keeper.replying(self._memory):
            while True:
                text, calls = "", []
                async with aclosing(self._request()) as items:
                    async for item in items:
                        self._begin()
                        if isinstance(item, RawToolCall):
                            calls.append(item)
                        else:
                            text += item
                            yield item
                if not calls:
                    break
                if text and not text[-1].isspace():
                    text += " "
                    yield " "
                if len(self._rounds) >= self._max_rounds:
                    yield GAVE_UP
                    return
                self._rounds.append(OpenRound(text, len(self._rounds) + 1 == self._max_rounds))
                for call in self._rounds[-1].hand_out(calls):
                    yield call
        if not text:
            raise self._no_answer()

    def _begin(self) -> None:
        if self.first_token_at is None:
            self.first_token_at = asyncio.get_running_loop().time()

    def _so_far(self) -> Exchange:
        return replace(self._asked, rounds=tuple(round_.closed() for round_ in self._rounds))

    async def _request(self) -> AsyncGenerator[str | RawToolCall, None]:
        """One round, with a second try if nothing of the first has been passed on."""
        memory, asked, alone, begun = self._memory, self._so_far(), self._aside, False
        for last_try in (False, True):
            try:
                await self._load()
                prompt = (
                    render(memory.prefix, ChatHistory(), asked) if alone else memory.prompt(asked)
                )
                async with aclosing(self._visible(prompt)) as items:
                    async for item in items:
                        begun = True
                        yield item
                return
            except (BrokenStreamError, UnreachableError, ContextFullError) as error:
                if last_try or begun:  # never say anything twice
                    raise
                alone |= isinstance(error, ContextFullError)
            await asyncio.sleep(RETRY_PAUSE)

    async def _load(self) -> None:
        was_loaded = self._memory.model.loaded
        backend = await self._memory.model.ready()
        self.model = backend.model
        if self._asked.images and "vision" in backend.lacks:
            raise unable(backend.model, "vision")
        if not was_loaded and not backend.metered:
            self.cache, self.cache_cause = "cold", "the model had to be loaded"

    async def _visible(self, prompt: Prompt) -> AsyncGenerator[str | RawToolCall, None]:
        model, thoughts = self._memory.model, ReasoningFilter()
        async with aclosing(model.stream(prompt, model.settings.max_tokens)) as stream:
            async for item in stream:
                if isinstance(item, RawToolCall):
                    yield item
                elif text := thoughts.feed(item) if isinstance(item, str) else thoughts.flush():
                    yield text
                if isinstance(item, CacheReport) and not self._rounds:
                    self.fresh_tokens = item.fresh_tokens
                    if self.cache != "cold":
                        self.cache, self.cache_cause = item.outcome, item.cause

    def _no_answer(self) -> VoicedError:
        if self._rounds:
            return VoicedError(
                f"{self.model} said nothing after its tool calls; ask how they went."
            )
        return VoicedError(
            f"{self.model} gave no answer; ask again, and if it only reasons, "
            "choose another model or raise llm.max_tokens."
        )
