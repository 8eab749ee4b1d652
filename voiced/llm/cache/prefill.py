"""Gets the start of the next turn's prompt into the server's cache."""

import logging

from voiced.llm.cache.tracker import SLACK_TOKENS, CacheReport
from voiced.llm.context.prompt import flatten, start_of
from voiced.llm.context.window import UNCALIBRATED_MARGIN, ContextWindow
from voiced.llm.providers.backend import ContextFullError, Prompt, PromptMessage

log = logging.getLogger(__name__)

SLICE_SECONDS = 0.4
MESSAGE_SLICE_SECONDS = 1.0  # longer, because the turn waits for each request's overhead
FAILURES_TO_TRIP = 2
_CALIBRATION_TEXT = " ".join("qxzjkvwfbgpmhdcnlrtsyuoiea" * 2)[:79]  # some 40 tokens for any model


class CircuitBreaker:
    """Stops one kind of prefill once it has twice in a row cost more than it saved."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._failures = 0

    @property
    def allows(self) -> bool:
        return self._failures < FAILURES_TO_TRIP

    def note(self, report: CacheReport) -> None:
        self._failures = self._failures + 1 if report.wasteful else 0
        if self._failures == FAILURES_TO_TRIP:
            log.info("%s costs this server more than it saves; pausing it.", self._name)

    def reset(self) -> None:
        self._failures = 0


class Prefiller:
    """Prefills the prefix, the history and the new message of one context window."""

    def __init__(self, window: ContextWindow) -> None:
        self._window = window
        self._client = window.client
        self._tracker = window.client.tracker
        # A partial prompt's end is replaced later, which not every model can do cheaply. Such
        # prompts are also sent while STT has the cores, so they have a breaker of their own.
        self.partial_breaker = CircuitBreaker("Prefilling in slices")
        self.history_breaker = CircuitBreaker("Prefilling the history")

    async def warm_up(self) -> None:
        """Load the model and prefill all, unsliced: the server may well hold it already."""
        window = self._window
        was_loaded = self._client.loaded
        backend = await self._client.ready()
        window.check_size(window.prefix, margin=UNCALIBRATED_MARGIN)
        if not backend.allows_prefill:
            return
        if was_loaded and self.is_due(history=False):
            await self._client.restore(window.prefix_prompt())
        if self.is_due(history=False):
            await self._prefill_prefix()
            await self.calibrate()
        # Not for as long as it is due: a chat that shares the slot may displace it each time.
        history = None
        while self.is_due(history=True) and history != window.history:
            history = window.history  # a prefill that does not fit shortens it
            await self._prefill(window.prompt())

    def is_due(self, *, history: bool) -> bool:
        """Whether the prefix, or the prefix and the history, are missing from the cache."""
        prompt = self._window.prompt() if history else self._window.prefix_prompt()
        return self._client.is_restored(self._window.slot) or not self._tracker.holds(prompt)

    async def step(self) -> None:
        """Prefill one slice. It cannot be cancelled, so it is the longest that a turn waits."""
        at_prefix = self.is_due(history=False)
        goal = self._window.prefix_prompt() if at_prefix else self._window.prompt()
        piece = self.next_slice(goal)
        if piece != goal and self.partial_breaker.allows:
            self.partial_breaker.note(await self._prefill(piece))
        elif at_prefix:
            await self._prefill_prefix()
        else:
            self.history_breaker.note(await self._prefill(goal))

    def next_slice(self, prompt: Prompt) -> Prompt:
        """The cached start of the prompt, and as much more as one short step can prefill."""
        more = self._tracker.length_prefilled_in(SLICE_SECONDS, prompt)
        return start_of(prompt, self._tracker.cached_length(prompt) + more)

    def has_long_message(self, prompt: Prompt) -> bool:
        """Whether the prompt fits, and ends in a user's message that takes seconds to prefill."""
        if prompt[-1].role != "user" or not self._tracker.seconds_per_token:
            return False
        text = flatten(prompt)
        if self._tracker.tokens(text) > self._window.context_tokens:
            return False
        uncached = len(text) - self._tracker.cached_length(prompt)
        limit = self._tracker.length_prefilled_in(2 * MESSAGE_SLICE_SECONDS, prompt)
        return min(uncached, len(prompt[-1].content)) > limit

    async def prefill_long_message(self, prompt: Prompt) -> CacheReport | None:
        """Prefill most of a long message in slices, so that cancelling frees the server soon.

        Does nothing where that is needless or does not pay. Returns the first slice's report.
        """
        return await self.prefill_in_slices(prompt) if self.has_long_message(prompt) else None

    async def prefill_in_slices(self, prompt: Prompt) -> CacheReport | None:
        """Prefill all but the prompt's end, on a server that cannot abandon a long prefill."""
        backend = await self._client.ready()
        if not (backend.allows_prefill and backend.prefill_outlives_request):
            return None
        first = None
        step = self._tracker.length_prefilled_in(MESSAGE_SLICE_SECONDS, prompt)
        for length in range(self._tracker.cached_length(prompt) + step, len(flatten(prompt)), step):
            if not self.partial_breaker.allows:
                break
            report = await self._client.prefill(start_of(prompt, length))
            self.partial_breaker.note(report)
            first = first or report
        return first

    async def ping(self) -> None:
        """Renew the keep-alive with the very prompt that should stay cached."""
        if self.history_breaker.allows:
            await self._prefill(self._window.prompt())
        else:
            await (await self._client.ready()).load()

    async def calibrate(self) -> None:
        """Learn the prefill speed of a server that does not say how much it had cached."""
        first = self._client.usage
        if first.fresh_tokens is not None or self._tracker.seconds_per_token:
            return
        prompt = self._window.prefix_prompt()
        await self._prefill((*prompt[:-1], PromptMessage("user", _CALIBRATION_TEXT)))
        second = self._client.usage
        if not (first.prompt_tokens and second.prompt_tokens):
            return
        # The first pace is right if the prefix was not cached yet, and the second if it was.
        # The wrong one is too quick.
        first_seconds = first.prefill_seconds or 0
        more_seconds = (second.prefill_seconds or 0) - first_seconds
        more_tokens = second.prompt_tokens - first.prompt_tokens
        if more_seconds * first.prompt_tokens > first_seconds * more_tokens:
            self._tracker.learn_speed(more_tokens, more_seconds)
        else:
            self._tracker.learn_speed(first.prompt_tokens, first_seconds)

    async def _prefill_prefix(self) -> None:
        """Prefill the prefix, and save a snapshot of it unless it came from one."""
        window, client = self._window, self._client
        restored = client.is_restored(window.slot)
        prefix = window.prefix_prompt()
        try:
            alone = await client.prefill_alone(prefix)
        except ContextFullError:
            raise window.too_large(window.prefix) from None
        window.check_size(window.prefix)
        if restored and (client.usage.fresh_tokens or 0) <= SLACK_TOKENS:
            log.info("Restored %d tokens from a snapshot.", self._tracker.tokens(flatten(prefix)))
        elif alone and window.is_worth_a_snapshot:  # unless alone, it holds what a user said
            await (await client.ready()).save(prefix)

    async def _prefill(self, prompt: Prompt) -> CacheReport:
        try:
            return await self._client.prefill(prompt)
        except ContextFullError:
            if len(prompt) <= len(self._window.prefix_prompt()):
                raise self._window.too_large(self._window.prefix) from None
            self._window.make_room()
            return CacheReport()
