"""One chat's share of one model's cache, and the background work that it needs."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from voiced.llm.cache.prefill import Prefiller
from voiced.llm.context.compaction import Compactor
from voiced.llm.context.history import Exchange
from voiced.llm.context.prompt import flatten
from voiced.llm.context.window import ContextWindow
from voiced.llm.providers.backend import ContextFullError

TURNS_TO_RETRY = 25  # a busy machine can trip a circuit breaker that a sound server would not

GiveWay = Callable[[], Awaitable[None]]  # returns once no more urgent chat needs the model


class HoldCounter:
    """True while any `with holds.hold():` block is open. The blocks may overlap."""

    def __init__(self) -> None:
        self._count = 0

    def __bool__(self) -> bool:
        return self._count > 0

    @contextmanager
    def hold(self) -> Iterator[None]:
        self._count += 1
        try:
            yield
        finally:
            self._count -= 1


class ChatCache:
    """A chat has a context window for each set of tools. `current` is the one used last."""

    def __init__(self, windows: Sequence[ContextWindow], give_way: GiveWay | None = None) -> None:
        self.windows = windows
        self.give_way = give_way
        self.current = windows[0]
        self.prefillers = {window: Prefiller(window) for window in windows}
        self.turns = HoldCounter()
        self.completions = HoldCounter()
        self._compactors = {
            window: Compactor(window, self.prefillers[window]) for window in windows
        }
        self._interim: tuple[ContextWindow, Exchange] | None = None
        self._changes = 0

    @property
    def prefiller(self) -> Prefiller:
        return self.prefillers[self.current]

    @property
    def compactor(self) -> Compactor:
        return self._compactors[self.current]

    @contextmanager
    def in_turn(self) -> Iterator[None]:
        if not self.turns:
            self.expire_histories()
        try:
            with self.turns.hold():
                yield
        finally:
            if not self.turns:
                self._interim = None

    def use(self, window: ContextWindow) -> None:
        self.current = window
        self._interim = None

    def history_changed(self, window: ContextWindow) -> None:
        self.use(window)
        self._changes += 1
        if self._changes % TURNS_TO_RETRY == 0:
            for prefiller in self.prefillers.values():
                prefiller.partial_breaker.reset()
                prefiller.history_breaker.reset()
        self.compactor.apply()

    def expire_histories(self) -> None:
        for window in self.windows:
            window.expire_history()

    def set_interim(self, window: ContextWindow, interim: Exchange) -> None:
        """`interim` has the start of the next message. It replaces any earlier one."""
        self._interim = (window, interim) if interim.user else None

    async def prefill_interim(self) -> bool:
        """Prefill the start of the next message. False if there is nothing to do."""
        prefiller = self.prefiller
        if not (self._interim and prefiller.partial_breaker.allows):
            return False
        window, interim = self._interim
        self._interim = None
        tracker = window.client.tracker
        prompt = window.prompt(interim)
        is_new = tracker.cached_length(prompt) < len(flatten(prompt))
        if not is_new or not tracker.holds(window.prefix_prompt()):
            return True  # without the prefix, this would be no short step
        if prefiller.has_long_message(prompt):
            prompt = prefiller.next_slice(prompt)
            self._interim = (window, interim)  # for the next slice
        prompt = (*prompt[:-1], replace(prompt[-1], interim=True))
        try:
            prefiller.partial_breaker.note(await window.client.prefill(prompt))
        except ContextFullError:  # the turn will say so
            self._interim = None
        return True
