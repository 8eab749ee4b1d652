"""Replaces old turns with a summary, in one large step, so that the prompt rarely changes."""

import logging
from contextlib import aclosing
from dataclasses import replace

from voiced.llm.context.history import Exchange
from voiced.llm.context.window import ContextWindow
from voiced.llm.providers.backend import ContextFullError, RawToolCall
from voiced.llm.reasoning import ReasoningFilter

log = logging.getLogger(__name__)

REQUEST = (
    "Summarise our conversation so far in a few sentences, in my language. Start with names, "
    "facts about me, and anything I asked you to remember."
)
LONGEST_SUMMARY = 160
CROWDED = 0.75  # of the room; the rest is for the turns that come before a summary is done
NEARLY_FULL = 0.9
_LONG_ENOUGH = 0.6  # of the longest draft


class Compactor:
    """Writing a summary leaves the cached prompt alone. Applying it does not, so that is a step
    of its own, taken when there is most likely time to prefill the new prompt."""

    def __init__(self, window: ContextWindow) -> None:
        self._window = window
        self._summary = ""
        self._longest_draft = 0
        self._covers: tuple[Exchange, ...] = ()
        self._finished = False

    @property
    def is_due(self) -> bool:
        crowded = bool(self._window.history.exchanges) and self._window.fullness() > CROWDED
        return crowded and not self.is_written

    @property
    def is_written(self) -> bool:
        return self._finished and self._is_current()

    async def write(self) -> None:
        """Write the summary. If cancelled, a draft stays, in case there is never time for more."""
        try:
            await self._write()
        except ContextFullError:
            self._window.drop_oldest()

    def apply(self) -> None:
        """Shorten the history if a summary is ready, or if it cannot wait for one."""
        window = self._window
        if self.is_written or (self._is_current() and window.fullness() > NEARLY_FULL):
            history = window.history
            # The latest exchange stays word for word: the next message may well refer to it.
            kept = history.exchanges[len(self._covers) :] or history.exchanges[1:][-1:]
            summary = self._summary.strip() or history.summary
            window.set_history(replace(history, summary=summary, exchanges=kept))
            log.info("Summarised %d turns.", len(self._covers))
            self._covers = ()
        while window.history.exchanges and window.fullness() > 1:
            window.drop_oldest()

    async def _write(self) -> None:
        window = self._window
        history = window.history
        if not self._is_current():
            self._summary = ""
            self._longest_draft = 0
            self._finished = False
        limit = min(LONGEST_SUMMARY, max(window.room() // 6, 16))
        prompt = window.render(history, Exchange(REQUEST))
        reasoning = ReasoningFilter()
        draft = ""
        async with aclosing(window.client.stream(prompt, limit)) as stream:
            async for item in stream:
                if isinstance(item, RawToolCall):
                    continue  # no tool runs unless the user asked
                draft += reasoning.feed(item) if isinstance(item, str) else reasoning.flush()
                self._longest_draft = max(self._longest_draft, len(draft))
                # A newer draft leaves fewer turns to prefill again, so it may be a little shorter.
                if len(draft) > self._longest_draft * _LONG_ENOUGH:
                    self._summary = draft
                    self._covers = history.exchanges
        self._summary = draft
        self._covers = history.exchanges
        self._finished = True

    def _is_current(self) -> bool:
        """Whether the summary is of the start of the present history."""
        exchanges = self._window.history.exchanges
        return bool(self._covers and exchanges) and exchanges[0] is self._covers[0]
