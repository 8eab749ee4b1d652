"""Has the server read what the next turn will begin with."""

import logging

from voiced.llm.cache.tracker import SLACK_TOKENS
from voiced.llm.context.prompt import flatten, start_of
from voiced.llm.context.window import ContextWindow
from voiced.llm.providers.backend import ContextFullError, Prompt, PromptMessage

log = logging.getLogger(__name__)

_YARDSTICK = " ".join("qxzjkvwfbgpmhdcnlrtsyuoiea" * 2)[:79]  # some 40 tokens for any model
STRIKES = 2
GUESS_DOUBT = 1.6  # before the server has counted anything, our count may be this far too high


class CircuitBreaker:
    """A kind of early reading, given up once it has twice in a row cost more than it saved."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._strikes = 0

    @property
    def pays(self) -> bool:
        return self._strikes < STRIKES

    def note(self, wasteful: bool) -> None:
        self._strikes = self._strikes + 1 if wasteful else 0
        if self._strikes == STRIKES:
            log.info("%s costs this server more than it saves; pausing it.", self._name)

    def forgive(self) -> None:
        self._strikes = 0


class Prefiller:
    def __init__(self, memory: ContextWindow) -> None:
        self._memory = memory
        self._model = memory.model
        self._tracker = memory.model.tracker
        # Judged apart: revisions are read while Whisper has the cores, and may fail for that alone.
        self.revising, self.rewarming = (
            CircuitBreaker("Reading in pieces"),
            CircuitBreaker("Re-warming"),
        )
        self.turns = 0  # begun so far: tells whether one slipped in between two steps

    async def start(self) -> None:
        """Read everything at once: no turn can be waiting, and the server may hold it already."""
        memory = self._memory
        backend = await self._model.ready()
        for prefix in self._model.prefixes:
            self._model.check_tools(prefix())
        memory.check_size(memory.prefix, doubt=GUESS_DOUBT)
        if backend.metered:
            return
        await self._read_prefix()
        await self.calibrate()
        while self.is_due(history=True):
            await self._read(memory.prompt())

    def is_due(self, *, history: bool) -> bool:
        prompt = self._memory.prompt() if history else self._memory.prefix_prompt()
        return self._memory.prefix.slot in self._model.restored or not self._tracker.holds(prompt)

    async def step(self) -> None:
        """Read one slice. It cannot be cancelled, so it is the longest that a turn waits."""
        prefix = self._memory.prefix_prompt()
        at_prefix = self.is_due(history=False)
        goal = prefix if at_prefix else self._memory.prompt()
        piece = start_of(goal, self._tracker.held(goal) + self._tracker.slice_length(goal))
        if piece != goal and self.revising.pays:
            await self.revise(piece)
        elif at_prefix:
            await self._read_prefix()
        else:
            self.rewarming.note(await self._read(goal))

    async def revise(self, prompt: Prompt) -> None:
        """Read a prompt whose end will be replaced, and note whether that pays on this server."""
        self.revising.note(await self._read(prompt))

    async def ping(self) -> None:
        """Renew the keep-alive with the very prefix that should stay cached."""
        if self.rewarming.pays:
            await self._read(self._memory.prompt())
        else:
            await (await self._model.ready()).load()

    async def calibrate(self) -> None:
        """Learn the reading speed of a server that does not say how much it had cached."""
        first = self._model.usage
        if first.fresh_tokens is not None or self._tracker.seconds_per_token:
            return
        prompt = self._memory.prefix_prompt()
        await self._read((*prompt[:-1], PromptMessage("user", _YARDSTICK)))
        second = self._model.usage
        if not (first.prompt_tokens and second.prompt_tokens):
            return
        # If the first request took far less time for its length, it was served from the cache.
        pace = (first.prefill_seconds or 0) / first.prompt_tokens
        if (second.prefill_seconds or 0) / second.prompt_tokens > 1.7 * pace:
            self._tracker.timed(second.prompt_tokens - first.prompt_tokens, second.prefill_seconds)
        else:
            self._tracker.timed(first.prompt_tokens, first.prefill_seconds)

    async def _read_prefix(self) -> None:
        memory, turns = self._memory, self.turns
        restored = memory.prefix.slot in self._model.restored
        prefix = memory.prefix_prompt()
        await self._read(prefix)
        memory.check_size(memory.prefix)
        if restored and (self._model.usage.fresh_tokens or 0) <= SLACK_TOKENS:
            log.info("Restored %d tokens from a snapshot.", self._tracker.tokens(flatten(prefix)))
        elif turns == self.turns:  # else the cache holds what the user said
            await (await self._model.ready()).save(prefix)

    async def _read(self, prompt: Prompt) -> bool:
        """Whether the server read much again that it had been sent before."""
        self._model.restored.discard(self._memory.prefix.slot)
        try:
            return (await self._model.read(prompt)).wasteful
        except ContextFullError:
            if len(prompt) <= len(self._memory.prefix_prompt()):
                raise self._memory.too_large(self._memory.prefix) from None
            self._memory.shed()
            return False
