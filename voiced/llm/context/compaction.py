"""Replaces old turns with a summary, in one large step, so that the prefix rarely changes."""

import logging
from contextlib import aclosing
from dataclasses import replace

from voiced.llm.context.history import Exchange
from voiced.llm.context.prompt import render
from voiced.llm.context.window import CROWDED, ContextWindow
from voiced.llm.providers.backend import RawToolCall
from voiced.llm.reasoning import ReasoningFilter

log = logging.getLogger(__name__)

REQUEST = (
    "Summarise our conversation so far in a few sentences, in my language. Start with names, "
    "facts about me, and anything I asked you to remember."
)
LONGEST_SUMMARY = 160
NEARLY_FULL = 0.9
_AS_GOOD = 0.6


class Compactor:
    """Writing the summary leaves the cached prefix alone. Applying it does not, so that is a step
    of its own, taken when there is most likely time to read the new prompt."""

    def __init__(self, memory: ContextWindow) -> None:
        self._memory = memory
        self._summary = ""
        self._longest = 0  # of the drafts
        self._covers: tuple[Exchange, ...] = ()
        self._finished = False

    @property
    def is_due(self) -> bool:
        crowded = bool(self._memory.history.exchanges) and self._memory.fullness() > CROWDED
        return crowded and not self.is_written

    @property
    def is_written(self) -> bool:
        return self._finished and self._is_current()

    async def write(self) -> None:
        """If this is cancelled, a draft stays, in case there is never time for more."""
        memory, thoughts, draft = self._memory, ReasoningFilter(), ""
        conversation = memory.history
        if not self._is_current():
            self._summary, self._longest, self._finished = "", 0, False
        limit = min(LONGEST_SUMMARY, max(memory.room() // 6, 16))
        prompt = render(memory.prefix, conversation, Exchange(REQUEST))
        async with aclosing(memory.model.stream(prompt, limit)) as stream:
            async for item in stream:
                if isinstance(item, RawToolCall):
                    continue  # no tool runs unless the user asked
                draft += thoughts.feed(item) if isinstance(item, str) else thoughts.flush()
                self._longest = max(self._longest, len(draft))
                # A newer draft leaves fewer turns to read again, so it may be a little shorter.
                if len(draft) > self._longest * _AS_GOOD:
                    self._summary, self._covers = draft, conversation.exchanges
        self._summary, self._covers, self._finished = draft, conversation.exchanges, True

    def apply(self) -> None:
        """Shorten the conversation if a summary is ready, or if it cannot wait for one."""
        memory = self._memory
        if self.is_written or (self._is_current() and memory.fullness() > NEARLY_FULL):
            conversation = memory.history
            # The latest exchange stays word for word: the next message may well refer to it.
            kept = conversation.exchanges[len(self._covers) :] or conversation.exchanges[1:][-1:]
            summary = self._summary.strip() or conversation.summary
            memory.become(replace(conversation, summary=summary, exchanges=kept))
            log.info("Summarised %d turns.", len(self._covers))
            self._covers = ()
        while memory.history.exchanges and memory.fullness() > 1:
            memory.shed()

    def _is_current(self) -> bool:
        exchanges = self._memory.history.exchanges
        return bool(self._covers and exchanges) and exchanges[0] is self._covers[0]
