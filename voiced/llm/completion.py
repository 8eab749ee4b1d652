"""The model's answer to one message, streamed in rounds with tool calls between them."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import ExitStack, aclosing
from dataclasses import replace
from typing import Self

from voiced.errors import VoicedError
from voiced.events import CacheOutcome
from voiced.llm.answer import StreamEnd
from voiced.llm.base import ToolCall
from voiced.llm.cache.chat_cache import ChatCache
from voiced.llm.cache.scheduler import BackgroundScheduler
from voiced.llm.cache.tracker import COLD, CacheReport
from voiced.llm.context import clock
from voiced.llm.context.history import ChatHistory, Exchange
from voiced.llm.context.tool_round import ToolRound
from voiced.llm.context.window import ContextWindow
from voiced.llm.providers.backend import (
    ContextFullError,
    Prompt,
    RawToolCall,
    ToolsRefusedError,
    UnreachableError,
    unsupported,
)
from voiced.llm.providers.http import BrokenStreamError
from voiced.text import encodable

RETRY_PAUSE = 0.1
GAVE_UP = "I reached my limit of tool calls, so this is not finished."


class Completion:
    """Nothing is sent until `stream`, and nothing is stored until `record`.

    with completion:  # holds off background work
        while True:
            async for token in completion.stream():
                ...
            if not completion.tool_calls:
                break
            for call in completion.tool_calls:
                completion.set_result(call.id, "...")
    completion.record(heard_text)
    """

    def __init__(
        self,
        asked: Exchange,
        window: ContextWindow,
        chat: ChatCache,
        scheduler: BackgroundScheduler,
        *,
        max_rounds: int,
        standalone: bool,
    ) -> None:
        note = clock.note_for(asked.user, window.prefix.tools)
        self.model = ""
        self.sent_at: float | None = None
        self.first_token_at: float | None = None
        self.cache: CacheOutcome = "unknown"  # of the first round, like the next two
        self.cache_cause = ""
        self.fresh_tokens: int | None = None
        self.used_clock = bool(note)
        self.truncated = False  # whether the last round ended at llm.max_tokens
        self.tool_calls: tuple[ToolCall, ...] = ()  # of the round just streamed
        self._asked = replace(asked, user=asked.user.strip() + note)
        self._window = window
        self._chat = chat
        self._scheduler = scheduler
        self._max_rounds = max_rounds
        self._max_tokens = window.max_tokens
        self._standalone = standalone
        self._resets = window.resets
        self._rounds: list[ToolRound] = []
        self._stack = ExitStack()
        self._generating = ExitStack()

    def __enter__(self) -> Self:
        self._resets = self._window.resets
        self._stack.enter_context(self._scheduler.keeping_slot(self._chat))
        self._stack.enter_context(self._generating)
        self._generating.enter_context(self._scheduler.generating(self._chat, self._window))
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def has_tools(self) -> bool:
        return bool(self._window.prefix.tools)

    @property
    def used_tools(self) -> bool:
        return bool(self._rounds or self._asked.rounds)

    def limit(self, max_tokens: int) -> None:
        self._max_tokens = max_tokens

    def instruct(self, instructions: str) -> None:
        """In place of the profile's instructions."""
        self._asked = replace(self._asked, instructions=encodable(instructions))

    def resume(self, exchange: Exchange) -> None:
        """Go on from an exchange of the history that ended in tool calls. `record` replaces it."""
        self._asked = exchange

    async def stream(self) -> AsyncGenerator[str]:
        """The text of one round, which then sets `tool_calls`. Closing this ends the request."""
        if self.sent_at is None:
            self.sent_at = asyncio.get_running_loop().time()
        self.tool_calls = ()
        while not self.tool_calls:  # a round of malformed calls goes straight back to the model
            self.truncated = False
            text = ""
            calls = []
            async with aclosing(self._request()) as items:
                async for item in items:
                    if self.first_token_at is None:
                        self.first_token_at = asyncio.get_running_loop().time()
                    if isinstance(item, RawToolCall):
                        calls.append(item)
                    else:
                        text += item
                        yield item
            if not calls:
                self._generating.close()  # other chats need not wait until the reply is spoken
                if not text:
                    raise self._no_answer()
                return
            self._check_has_tools()
            if text and not text[-1].isspace():
                text += " "
                yield " "
            if len(self._rounds) >= self._max_rounds:
                yield GAVE_UP
                return
            taken = {call.id for round_ in self._exchange().rounds for call in round_.calls}
            is_last = len(self._rounds) + 1 == self._max_rounds
            self._rounds.append(ToolRound(text, calls, taken, is_last=is_last))
            self.tool_calls = self._rounds[-1].calls

    def set_result(self, call_id: str, result: str) -> None:
        """Set or replace a call's result. A call without one goes into history as not run."""
        rounds = {call.id: round_ for round_ in self._rounds for call in round_.calls}
        rounds[call_id].set_result(call_id, result)

    def repeats_reply(self, text: str) -> bool:
        """Whether the history has this very reply already, to another message."""
        return any(
            each.reply.strip() == text.strip() and each.user != self._asked.user
            for each in self._window.history.exchanges
            if not each.by_skill
        )

    def record(self, heard_text: str, interrupted: bool = False) -> None:
        """Add the turn to history. `heard_text` is the text of all rounds, as far as heard."""
        window = self._window
        if self._standalone or window.closed or window.resets != self._resets:
            return
        if self.first_token_at is None and (self._asked.images or not window.fits(self._asked)):
            return  # what the server never took might make it refuse every later turn
        heard = encodable(heard_text)
        earlier = "".join(round_.text for round_ in self._rounds)
        reply = "" if earlier.startswith(heard) else heard.removeprefix(earlier)
        if self._asked.rounds:
            window.revise(self._asked.at, lambda _: None)
        window.add(replace(self._exchange(), reply=reply, interrupted=interrupted))
        self._scheduler.history_changed(self._chat, window)

    def _exchange(self) -> Exchange:
        rounds = (*self._asked.rounds, *(round_.for_history() for round_ in self._rounds))
        return replace(self._asked, rounds=rounds)

    async def _request(self) -> AsyncGenerator[str | RawToolCall]:
        """One request, with a second try if nothing of the first has been passed on."""
        if self._chat.give_way:
            await self._chat.give_way()
        begun = False
        for last_try in (False, True):
            try:
                await self._load()
                async with aclosing(self._with_history_that_fits()) as items:
                    async for item in items:
                        begun = True
                        yield item
                return
            except BrokenStreamError, UnreachableError:
                if last_try or begun:  # never say anything twice
                    raise
            await asyncio.sleep(RETRY_PAUSE)

    async def _with_history_that_fits(self) -> AsyncGenerator[str | RawToolCall]:
        """Our count of tokens is an estimate, so the server may want a shorter history still."""
        window = self._window
        asked = self._exchange()
        history = ChatHistory() if self._standalone else window.history_beside(asked)
        begun = False
        while True:
            prompt = window.render(history, asked)
            try:
                async with aclosing(self._answer(prompt)) as items:
                    async for item in items:
                        begun = True
                        yield item
                return
            except ContextFullError:
                if begun or not (history.exchanges or history.summary):
                    raise
                history = window.shorter(history)
            except ToolsRefusedError:  # the window leaves them out from now on
                if not prompt[0].tools:
                    raise

    async def _load(self) -> None:
        client = self._window.client
        was_loaded = client.loaded
        backend = await client.ready()
        self.model = backend.model
        if self._asked.images and "vision" in backend.lacks:
            raise unsupported(backend.model, "vision")
        if not was_loaded and backend.allows_prefill:
            self._note_cache(COLD)

    async def _answer(self, prompt: Prompt) -> AsyncGenerator[str | RawToolCall]:
        client = self._window.client
        if report := await self._chat.prefillers[self._window].prefill_long_message(prompt):
            self._note_cache(report)
        async with aclosing(client.answer(prompt, self._max_tokens)) as items:
            async for item in items:
                if not isinstance(item, StreamEnd):
                    yield item
                    continue
                self.truncated = item.truncated
                if not self._rounds:
                    self._note_cache(item.cache)

    def _note_cache(self, report: CacheReport) -> None:
        """A later request hits what an earlier one loaded or prefilled, so the bad news stays."""
        self.fresh_tokens = report.fresh_tokens
        if report.outcome == "cold" or self.cache not in ("cold", "miss"):
            self.cache = report.outcome
            self.cache_cause = report.cause

    def _check_has_tools(self) -> None:
        if not self._window.client.can_call_tools:
            raise VoicedError(f"{self.model} tried to call a tool, and has none; nothing was done.")

    def _no_answer(self) -> VoicedError:
        if self._rounds:
            return VoicedError(
                f"{self.model} said nothing after its tool calls; ask how they went."
            )
        return VoicedError(
            f"{self.model} gave no answer; ask again, and if it only reasons, "
            "choose another model or raise llm.max_tokens."
        )
