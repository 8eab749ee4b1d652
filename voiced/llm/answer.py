"""Reads the answer out of all that a model sends: whole characters, no reasoning, and an end."""

import asyncio
import codecs
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass

from voiced.config.sections.llm import LlmSettings
from voiced.errors import VoicedError
from voiced.llm.cache.tracker import CacheReport
from voiced.llm.providers.backend import Backend, RawToolCall, Unspoken
from voiced.llm.providers.http import FIRST_TOKEN_FACTOR
from voiced.llm.reasoning import ReasoningFilter, ReplyStart

BYTES_PER_TOKEN = 5  # on the large side


@dataclass(frozen=True)
class StreamEnd:
    """The last item of a request's stream."""

    cache: CacheReport
    truncated: bool


class AnswerReader:
    """Reads one model's streams, and remembers how it was seen to start a reply."""

    def __init__(self, settings: LlmSettings) -> None:
        self._patience = settings.timeout_seconds * FIRST_TOKEN_FACTOR
        self._seen: ReplyStart | None = None

    async def read(
        self,
        stream: AsyncGenerator[str | Unspoken | RawToolCall | StreamEnd],
        backend: Backend,
        max_tokens: int,
    ) -> AsyncGenerator[str | RawToolCall | StreamEnd]:
        """The answer ends at `max_tokens`, even if the server was given more for reasoning."""
        pieces = size = 0
        async with aclosing(self._without_reasoning(stream, backend)) as items:
            async for item in items:
                if isinstance(item, str):
                    # Cloud servers put many tokens into one piece.
                    too_large = backend.reasons and size >= max_tokens * BYTES_PER_TOKEN
                    if pieces >= max_tokens or too_large:
                        break
                    pieces += 1
                    size += len(item.encode())
                yield item
            else:
                return
        yield StreamEnd(CacheReport(), truncated=True)

    async def _without_reasoning(
        self,
        stream: AsyncGenerator[str | Unspoken | RawToolCall | StreamEnd],
        backend: Backend,
    ) -> AsyncGenerator[str | RawToolCall | StreamEnd]:
        told = backend.reply_start
        start = told if told == "reasoning" else self._seen or told
        reasoning = ReasoningFilter(start)
        # Joins the halves of a surrogate pair that come in two events, and drops lone ones.
        characters = codecs.getincrementaldecoder("utf-16-le")(errors="ignore")
        now = asyncio.get_running_loop().time
        silent_since: float | None = None
        answered = False
        async with aclosing(stream):
            async for item in stream:
                text = ""
                if isinstance(item, str):
                    whole = characters.decode(item.encode("utf-16-le", "surrogatepass"))
                    text = reasoning.feed(whole)
                elif isinstance(item, StreamEnd):
                    text = reasoning.flush(truncated=item.truncated)
                elif item is Unspoken.REASONING:
                    reasoning.reasoned_elsewhere()
                self._learn(reasoning, backend)
                if text:
                    answered = True
                    silent_since = None
                    yield text
                is_whole = isinstance(item, StreamEnd) and answered and not item.truncated
                if is_whole and start != "answer" and not reasoning.found_unopened:
                    self._seen = "unknown"  # no lower, since a model may reason only at times
                if isinstance(item, RawToolCall | StreamEnd):
                    yield item
                elif not text:
                    silent_since = now() if silent_since is None else silent_since
                    self._check_patience(now() - silent_since, backend)

    def _learn(self, reasoning: ReasoningFilter, backend: Backend) -> None:
        if reasoning.found:
            backend.expect_reasoning()
        if reasoning.found_unopened:
            self._seen = "reasoning"

    def _check_patience(self, silent_seconds: float, backend: Backend) -> None:
        if silent_seconds > self._patience:
            raise VoicedError(
                f"{backend.model} reasoned for {self._patience:g} seconds without answering; "
                "choose another model or raise llm.timeout_seconds."
            )
