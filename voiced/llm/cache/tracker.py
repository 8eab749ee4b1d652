"""Tracks what the server should have in its prompt cache, and tells hits from misses."""

from dataclasses import dataclass
from os.path import commonprefix

from voiced.events import CacheOutcome
from voiced.llm.base import Usage
from voiced.llm.context.prompt import IMAGE_MARK, STUB, flatten
from voiced.llm.providers.backend import Prompt, slot_of

SLACK_TOKENS = 24  # a template's tail, and the error of our count
TOOLS_TAIL_TOKENS = 160  # what templates put after the schemas; prefilled again with each slice
SMALLEST_BATCH = 16  # fewer tokens than this take about as long
NOISE_FACTOR = 3  # how much slower a prefill may be while other models have the cores


@dataclass(frozen=True)
class CacheReport:
    outcome: CacheOutcome = "unknown"
    cause: str = ""
    fresh_tokens: int | None = None
    wasteful: bool = False  # the server prefilled much that it had been sent before


COLD = CacheReport("cold", "the model had to be loaded")


class CacheTracker:
    """Also estimates token counts and prefill speed, and corrects both with each response."""

    def __init__(self) -> None:
        self.seconds_per_token: float | None = None
        self.slots = 1
        self._tokens_per_byte = 0.25
        self._tokens_per_image = 768
        self._usual_load_seconds = 0.25
        self._cached: dict[int, str] = {}  # flattened prompts, by slot

    def tokens(self, text: str) -> int:
        return self._text_tokens(text) + text.count(IMAGE_MARK) * self._tokens_per_image

    def slot(self, prompt: Prompt) -> int:
        return slot_of(prompt, self.slots)

    def cached_length(self, prompt: Prompt) -> int:
        """How many characters of the flattened prompt should be in the cache."""
        return len(commonprefix([self._in_slot(prompt), flatten(prompt)]))  # noqa: RUF071 (text)

    def holds(self, prompt: Prompt) -> bool:
        """Whether the prompt, up to the stub at its end, should be in the cache."""
        return self._in_slot(prompt).startswith(flatten(prompt).removesuffix(STUB))

    def length_prefilled_in(self, seconds: float, prompt: Prompt) -> int:
        """How many characters of the flattened prompt the server prefills in that time."""
        tokens = seconds / self.seconds_per_token if self.seconds_per_token else 64
        text = flatten(prompt)
        return round(max(tokens, 32) * len(text) / max(self.tokens(text), 1))

    def assume(self, prompt: Prompt) -> None:
        """Note that the prompt's slot now holds it."""
        self._cached[self.slot(prompt)] = flatten(prompt)

    def keep_common_start(self, prompt: Prompt) -> None:
        """Forget what the prompt's slot holds beyond the part that it shares with the prompt."""
        self._cached[self.slot(prompt)] = self._in_slot(prompt)[: self.cached_length(prompt)]

    def clear(self, slots: int | None = None) -> None:
        """Note that the cache is empty, and how many slots it has if that is known anew."""
        self._cached.clear()
        self.slots = slots or self.slots

    def learn_speed(self, tokens: int | None, seconds: float | None) -> None:
        """Learn from a request that certainly prefilled so many tokens."""
        if tokens and seconds and tokens >= SMALLEST_BATCH:
            self.seconds_per_token = min(seconds / tokens, self.seconds_per_token or seconds)

    def assess(self, prompt: Prompt, usage: Usage) -> CacheReport:
        """Whether a finished request hit the cache, and why not."""
        text = flatten(prompt)
        self._learn_token_size(text, usage.prompt_tokens or 0)
        self.learn_speed(usage.fresh_tokens, usage.prefill_seconds)
        loaded = usage.load_seconds > NOISE_FACTOR * self._usual_load_seconds
        self._usual_load_seconds = max(0.05, min(self._usual_load_seconds, usage.load_seconds))

        cached = self.cached_length(prompt)
        total = self.tokens(text)
        uncached = self.tokens(text[cached:])
        due = min(uncached, self.tokens(flatten(prompt[1:][-2:])))  # the last reply and the message
        missed = self._prefilled_more_than(due, total, usage)
        new_prefix = cached < len(flatten(prompt[:1]))
        tail = TOOLS_TAIL_TOKENS if new_prefix and prompt[0].tools else 0
        wasteful = bool(self._prefilled_more_than(uncached + tail, total, usage))
        if loaded and missed is not False:
            return CacheReport(COLD.outcome, COLD.cause, usage.fresh_tokens)
        if not missed:
            return CacheReport("unknown" if missed is None else "hit", "", usage.fresh_tokens)
        if wasteful:
            cause = "the server did not reuse a prompt that it had read"
        elif new_prefix:
            cause = "the system prompt, a context file or the tools were new to the server"
        else:
            cause = "the history was shortened, or not yet read"
        return CacheReport("miss", cause, usage.fresh_tokens, wasteful)

    def _in_slot(self, prompt: Prompt) -> str:
        return self._cached.get(self.slot(prompt), "")

    def _text_tokens(self, text: str) -> int:
        return round(len(text.encode()) * self._tokens_per_byte)

    def _learn_token_size(self, text: str, tokens: int) -> None:
        if tokens * 12 <= len(text.encode()):
            return  # some versions of Ollama leave cached tokens out of their count
        if images := text.count(IMAGE_MARK):
            per_image = (tokens - self._text_tokens(text)) // images
            self._tokens_per_image = max(per_image, SMALLEST_BATCH)
        else:
            self._tokens_per_byte = tokens / len(text.encode())

    def _prefilled_more_than(self, due: int, total: int, usage: Usage) -> bool | None:
        """Goes by the server's count, or else by the time taken. None if neither can tell."""
        if usage.fresh_tokens is not None:
            return usage.fresh_tokens > due * 1.5 + SLACK_TOKENS
        if not (usage.prefill_seconds and self.seconds_per_token):
            return None
        prefilled = usage.prefill_seconds / self.seconds_per_token
        if prefilled <= due + min(0.6 * (total - due), 384):
            return False
        if prefilled > NOISE_FACTOR * max(due, SMALLEST_BATCH):
            return True
        return False if total > NOISE_FACTOR * max(due, SMALLEST_BATCH) else None
