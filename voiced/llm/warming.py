"""Has the server read what the next turn will begin with."""

import logging

from voiced.llm.backend import ContextFullError, Message, Prompt
from voiced.llm.memory import Memory
from voiced.llm.meter import SLACK_TOKENS
from voiced.llm.prompt import flatten, start_of

log = logging.getLogger(__name__)

_YARDSTICK = " ".join("qxzjkvwfbgpmhdcnlrtsyuoiea" * 2)[:79]  # some 40 tokens for any model
STRIKES = 2
GUESS_DOUBT = 1.6  # before the server has counted anything, our count may be this far too high


class Habit:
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


class Warmer:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._model = memory.model
        self._meter = memory.model.meter
        # Judged apart: revisions are read while Whisper has the cores, and may fail for that alone.
        self.revising, self.rewarming = Habit("Reading in pieces"), Habit("Re-warming")
        self.turns = 0  # begun so far: tells whether one slipped in between two steps

    async def start(self) -> None:
        """Read everything at once: no turn can be waiting, and the server may hold it already."""
        memory = self._memory
        backend = await self._model.ready()
        for head in self._model.heads:
            self._model.check_tools(head())
        memory.check_size(memory.head, doubt=GUESS_DOUBT)
        if backend.metered:
            return
        await self._read_head()
        await self.calibrate()
        while self.is_due(history=True):
            await self._read(memory.prompt())

    def is_due(self, *, history: bool) -> bool:
        prompt = self._memory.prompt() if history else self._memory.head_prompt()
        return self._memory.head.slot in self._model.restored or not self._meter.holds(prompt)

    async def step(self) -> None:
        """Read one slice. It cannot be cancelled, so it is the longest that a turn waits."""
        head = self._memory.head_prompt()
        at_head = self.is_due(history=False)
        goal = head if at_head else self._memory.prompt()
        piece = start_of(goal, self._meter.held(goal) + self._meter.slice_length(goal))
        if piece != goal and self.revising.pays:
            await self.revise(piece)
        elif at_head:
            await self._read_head()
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
        if first.fresh_tokens is not None or self._meter.seconds_per_token:
            return
        prompt = self._memory.head_prompt()
        await self._read((*prompt[:-1], Message("user", _YARDSTICK)))
        second = self._model.usage
        if not (first.prompt_tokens and second.prompt_tokens):
            return
        # If the first request took far less time for its length, it was served from the cache.
        pace = (first.read_seconds or 0) / first.prompt_tokens
        if (second.read_seconds or 0) / second.prompt_tokens > 1.7 * pace:
            self._meter.timed(second.prompt_tokens - first.prompt_tokens, second.read_seconds)
        else:
            self._meter.timed(first.prompt_tokens, first.read_seconds)

    async def _read_head(self) -> None:
        memory, turns = self._memory, self.turns
        restored = memory.head.slot in self._model.restored
        head = memory.head_prompt()
        await self._read(head)
        memory.check_size(memory.head)
        if restored and (self._model.usage.fresh_tokens or 0) <= SLACK_TOKENS:
            log.info("Restored %d tokens from a snapshot.", self._meter.tokens(flatten(head)))
        elif turns == self.turns:  # else the cache holds what the user said
            await (await self._model.ready()).save(head)

    async def _read(self, prompt: Prompt) -> bool:
        """Whether the server read much again that it had been sent before."""
        self._model.restored.discard(self._memory.head.slot)
        try:
            return (await self._model.read(prompt)).wasteful
        except ContextFullError:
            if len(prompt) <= len(self._memory.head_prompt()):
                raise self._memory.too_large(self._memory.head) from None
            self._memory.shed()
            return False
