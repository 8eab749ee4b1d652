"""A conversation with a language model."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, contextmanager, suppress
from typing import Self

from voiced.config.llm import LlmSettings
from voiced.config.speed import SpeedSettings
from voiced.errors import UsageError, VoicedError
from voiced.events import Bus, CacheOutcome
from voiced.llm.backend import Backend, Message, Prompt
from voiced.llm.ollama import Ollama
from voiced.llm.thoughts import ThoughtFilter
from voiced.llm.wire import Wire


class Reply:
    def __init__(self, backend: Backend, prompt: Prompt, max_tokens: int) -> None:
        self.model = backend.model
        self.sent_at: float | None = None
        self.first_token_at: float | None = None
        self.cache: CacheOutcome = "unknown"
        self.cache_cause = ""
        self.fresh_tokens: int | None = None
        self._stream = backend.stream(prompt, max_tokens)

    async def __aiter__(self) -> AsyncIterator[str]:
        loop, thoughts = asyncio.get_running_loop(), ThoughtFilter()
        self.sent_at = loop.time()
        async with aclosing(self._stream) as stream:
            async for item in stream:
                if text := thoughts.feed(item) if isinstance(item, str) else thoughts.flush():
                    self.first_token_at = self.first_token_at or loop.time()
                    yield text


class Chat:
    def __init__(
        self, settings: LlmSettings, speed: SpeedSettings, bus: Bus, *, resident: bool
    ) -> None:
        if not (settings.url and settings.model):
            raise UsageError("No language model is chosen; set llm.url and llm.model.")
        self._settings, self._speed = settings, speed
        self._wire = Wire(settings.url, None, settings.timeout_seconds)
        self._backend = Ollama(self._wire, settings.model, settings)
        self._messages = [Message("system", settings.system_prompt)]
        self._warming: asyncio.Task[None] | None = None
        self.description = f"{settings.model} on {self._backend.name}"
        self.metered = bool(settings.metered)

    async def __aenter__(self) -> Self:
        await self._read(".")
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._warming:
            self._warming.cancel()
        await self._wire.aclose()

    def reply(self, text: str) -> Reply:
        prompt = [*self._messages, Message("user", text)]
        return Reply(self._backend, prompt, self._settings.max_tokens)

    def record(self, user_text: str, reply_text: str, *, interrupted: bool = False) -> None:
        mark = " [interrupted]" if interrupted else ""
        self._messages += [Message("user", user_text), Message("assistant", reply_text + mark)]
        if self._speed.rewarm:
            self._warm(".")

    def prefill(self, partial_text: str) -> None:
        if self._speed.prefill and (self._warming is None or self._warming.done()):
            self._warm(partial_text)

    @contextmanager
    def attending(self) -> Iterator[None]:
        yield

    def reset(self) -> None:
        del self._messages[1:]

    def _warm(self, text: str) -> None:
        async def quietly() -> None:
            with suppress(VoicedError):
                await self._read(text)

        self._warming = asyncio.create_task(quietly())

    async def _read(self, text: str) -> None:
        async for _ in self._backend.stream([*self._messages, Message("user", text)], 1):
            pass
