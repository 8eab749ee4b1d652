"""What the server should have in its cache, and whether it really had."""

from dataclasses import dataclass
from os.path import commonprefix

from voiced.events import CacheOutcome
from voiced.llm.context.prompt import IMAGE_MARK, STUB, flatten
from voiced.llm.providers.backend import Prompt, Usage, slot_of

SLACK_TOKENS = 24  # a template's tail, and the error of our count
TOOLS_TAIL_TOKENS = 160  # what templates put after the schemas, and read again with each slice
SMALLEST_BATCH = 16  # fewer tokens than this take about as long
NOISE_FACTOR = 3  # how much slower reading may be while other models have the cores
SLICE_SECONDS = 0.4


@dataclass(frozen=True)
class CacheReport:
    outcome: CacheOutcome = "unknown"
    cause: str = ""
    fresh_tokens: int | None = None
    wasteful: bool = False  # the server read much that it had been sent before


class CacheTracker:
    """Counts tokens without asking for them: each answer corrects the tokens per byte."""

    def __init__(self) -> None:
        self.seconds_per_token: float | None = None
        self.slots = 1
        self._tokens_per_byte = 0.25
        self._tokens_per_image = 768
        self._usual_load_seconds = 0.25
        self._held: dict[int, str] = {}

    def tokens(self, text: str) -> int:
        return self._words(text) + text.count(IMAGE_MARK) * self._tokens_per_image

    def slot(self, prompt: Prompt) -> int:
        return slot_of(prompt, self.slots)

    def held(self, prompt: Prompt) -> int:
        """How many characters of the flattened prompt should be in the cache."""
        return len(commonprefix([self._cached(prompt), flatten(prompt)]))  # noqa: RUF071 (no paths)

    def holds(self, prompt: Prompt) -> bool:
        """Whether all before the stub at its end should be in the cache."""
        return self._cached(prompt).startswith(flatten(prompt).removesuffix(STUB))

    def slice_length(self, prompt: Prompt) -> int:
        """The characters that the server reads in one short step."""
        tokens = SLICE_SECONDS / self.seconds_per_token if self.seconds_per_token else 64
        text = flatten(prompt)
        return round(max(tokens, 32) * len(text) / max(self.tokens(text), 1))

    def assume(self, prompt: Prompt) -> None:
        self._held[self.slot(prompt)] = flatten(prompt)

    def forget(self) -> None:
        self._held.clear()

    def abandoned(self, prompt: Prompt) -> None:
        """A request ended before its first token, so only what was there before is certain."""
        self._held[self.slot(prompt)] = self._cached(prompt)[: self.held(prompt)]

    def timed(self, tokens: int | None, seconds: float | None) -> None:
        """Learn from a request that certainly read so many tokens."""
        if tokens and seconds and tokens >= SMALLEST_BATCH:
            self.seconds_per_token = min(seconds / tokens, self.seconds_per_token or seconds)

    def judge(self, prompt: Prompt, usage: Usage) -> CacheReport:
        text = flatten(prompt)
        self._count(text, usage.prompt_tokens or 0)
        self.timed(usage.fresh_tokens, usage.prefill_seconds)
        loaded = usage.load_seconds > NOISE_FACTOR * self._usual_load_seconds
        self._usual_load_seconds = max(0.05, min(self._usual_load_seconds, usage.load_seconds))

        held, total = self.held(prompt), self.tokens(text)
        unread = self.tokens(text[held:])
        due = min(unread, self.tokens(flatten(prompt[1:][-2:])))  # the last reply and the message
        missed = self._read_more_than(due, total, usage)
        new_prefix = held < len(flatten(prompt[:1]))
        tail = TOOLS_TAIL_TOKENS if new_prefix and prompt[0].tools else 0
        wasteful = bool(self._read_more_than(unread + tail, total, usage))
        if loaded and missed is not False:
            return CacheReport("cold", "the model had to be loaded", usage.fresh_tokens)
        if not missed:
            return CacheReport("unknown" if missed is None else "hit", "", usage.fresh_tokens)
        if wasteful:
            cause = "the server did not reuse a prompt that it had read"
        elif new_prefix:
            cause = "the system prompt, a context file or the tools were new to the server"
        else:
            cause = "the history was shortened, or not yet read"
        return CacheReport("miss", cause, usage.fresh_tokens, wasteful)

    def _cached(self, prompt: Prompt) -> str:
        return self._held.get(self.slot(prompt), "")

    def _words(self, text: str) -> int:
        return round(len(text.encode()) * self._tokens_per_byte)

    def _count(self, text: str, tokens: int) -> None:
        if tokens * 12 <= len(text.encode()):
            return  # some versions of Ollama leave cached tokens out of their count
        if images := text.count(IMAGE_MARK):
            self._tokens_per_image = max((tokens - self._words(text)) // images, SMALLEST_BATCH)
        else:
            self._tokens_per_byte = tokens / len(text.encode())

    def _read_more_than(self, due: int, total: int, usage: Usage) -> bool | None:
        """None where the figures cannot tell."""
        if usage.fresh_tokens is not None:
            return usage.fresh_tokens > due * 1.5 + SLACK_TOKENS
        if not (usage.prefill_seconds and self.seconds_per_token):
            return None
        read = usage.prefill_seconds / self.seconds_per_token
        if read <= due + min(0.6 * (total - due), 384):
            return False
        if read > NOISE_FACTOR * max(due, SMALLEST_BATCH):
            return True
        return False if total > NOISE_FACTOR * max(due, SMALLEST_BATCH) else None
