"""Replaces old turns with a summary, in one large step, so that the prompt rarely changes."""

import logging
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import replace
from itertools import accumulate

from voiced.llm.cache.prefill import Prefiller
from voiced.llm.context.history import ChatHistory, Exchange
from voiced.llm.context.window import ContextWindow
from voiced.llm.providers.backend import ContextFullError, Prompt

log = logging.getLogger(__name__)

REQUEST = (
    "Summarise our conversation so far in a few sentences, in my language. Start with names, "
    "facts about me, and anything I asked you to remember."
)
_ASKED = Exchange(REQUEST)
LONGEST_SUMMARY = 160
CROWDED = 0.75  # of the room; the rest is for the turns that come before a summary is done
NEARLY_FULL = 0.9
_WORD = re.compile(r"\w")
_LONG_ENOUGH = 0.6  # of the longest draft, and of the summary that a draft would replace
SHORTEST_DRAFT = 60  # bytes; less is the start of a sentence
SHORTEST_SUMMARY = 40  # bytes, which weigh languages more alike than characters do
_BYTES_PER_TOKEN = 2  # on the small side


class Compactor:
    """Writing a summary leaves the cached prompt alone. Applying it does not, so that is a step
    of its own, taken when there is most likely time to prefill the new prompt."""

    def __init__(self, window: ContextWindow, prefiller: Prefiller) -> None:
        self._window = window
        self._prefiller = prefiller
        self._summary = ""
        self._longest_draft = 0
        self._covers: tuple[Exchange, ...] = ()
        self._finished = False
        self._failed_on: ChatHistory | None = None  # not asked again until the history changes

    @property
    def is_due(self) -> bool:
        crowded = bool(self._window.history.exchanges) and self._window.fullness() > CROWDED
        return crowded and not self.is_written and self._window.history is not self._failed_on

    @property
    def has_backlog(self) -> bool:
        history = self._window.history
        return bool(history.backlog) and history is not self._failed_on

    @property
    def is_written(self) -> bool:
        return self._finished and self._is_current()

    async def write(self) -> None:
        """Write the summary. If cancelled, a draft stays, in case there is never time for more."""
        try:
            await self._write()
        except ContextFullError:
            self._window.make_room()

    async def clear_backlog(self) -> None:
        """Work the oldest turns of the backlog into the summary. This displaces the cache."""
        window = self._window
        history = window.history
        sizes = accumulate(map(window.tokens_of, history.backlog))
        count = max(sum(size <= window.room() // 2 for size in sizes), 1)
        prompt = window.render(replace(history, exchanges=history.backlog[:count]), _ASKED)
        summary = ""
        with suppress(ContextFullError):
            await self._prefiller.prefill_in_slices(prompt)
            summary = "".join([text async for text in self._texts(prompt)]).strip()
        if window.history is history and self._check(summary, history):
            window.set_history(replace(history, summary=summary, backlog=history.backlog[count:]))
            self._covers = ()  # a summary that was written before lacks these turns
            log.info("Summarised %d earlier turns.", count)

    def discard(self) -> None:
        """The history was revised, so a summary that waits may be untrue."""
        self._covers = ()

    def apply(self) -> None:
        """Shorten the history if a summary is ready, or if it cannot wait for one."""
        window = self._window
        if self.is_written or (self._is_current() and window.fullness() > NEARLY_FULL):
            history = window.history
            # The latest exchange stays word for word: the next message may well refer to it.
            kept = history.exchanges[len(self._covers) :] or history.exchanges[1:][-1:]
            window.set_history(replace(history, summary=self._summary.strip(), exchanges=kept))
            log.info("Summarised %d turns.", len(self._covers))
            self._covers = ()
        while window.history.exchanges and window.fullness() > 1:
            window.make_room()

    async def _write(self) -> None:
        window = self._window
        history = window.history
        if not self._is_current():
            self._summary = ""
            self._longest_draft = 0
            self._finished = False
        draft = ""
        async with aclosing(self._texts(window.render(history, _ASKED))) as texts:
            async for text in texts:
                draft += text
                self._longest_draft = max(self._longest_draft, len(draft))
                # A newer draft leaves fewer turns to prefill again, so it may be a little shorter.
                rival = max(self._longest_draft, len(history.summary))
                is_usable = len(draft.encode()) >= SHORTEST_DRAFT and _WORD.search(draft)
                if is_usable and len(draft) > rival * _LONG_ENOUGH:
                    self._summary = draft
                    self._covers = history.exchanges
        if self._check(draft, history):
            self._summary = draft
            self._covers = history.exchanges
            self._finished = True

    async def _texts(self, prompt: Prompt) -> AsyncGenerator[str]:
        """The summary as it is written. Calls are dropped: no tool runs unless the user asked."""
        async with aclosing(self._window.client.answer(prompt, self._token_limit())) as items:
            async for item in items:
                if isinstance(item, str):
                    yield item

    def _token_limit(self) -> int:
        return min(LONGEST_SUMMARY, max(self._window.room() // 6, 16))

    def _check(self, summary: str, history: ChatHistory) -> bool:
        """Whether the summary can stand for the turns and the earlier summary. If not, they stay.

        It need never be longer than the token limit lets it be.
        """
        wanted = max(SHORTEST_SUMMARY, len(history.summary.encode()) * _LONG_ENOUGH)
        needed = min(wanted, self._token_limit() * _BYTES_PER_TOKEN)
        if _WORD.search(summary) and len(summary.strip().encode()) >= needed:
            return True
        log.warning("The model's summary is too short; the turns are kept, to be summarised later.")
        self._failed_on = history
        return False

    def _is_current(self) -> bool:
        """Whether the summary is of the start of the present history."""
        exchanges = self._window.history.exchanges
        return bool(self._covers and exchanges) and exchanges[0] is self._covers[0]
