"""Any server that speaks OpenAI's chat completions: vLLM, LM Studio, the cloud."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import asdict

import httpx

from voiced.config.llm import LlmSettings
from voiced.llm.backend import Prompt, Usage
from voiced.llm.wire import Json, Wire

# No thinking, and a fixed date for the templates that print one ahead of the system prompt.
TEMPLATE_OPTIONS = {"chat_template_kwargs": {"enable_thinking": False, "date_string": "unknown"}}


class OpenAi:
    def __init__(
        self,
        wire: Wire,
        model: str,
        settings: LlmSettings,
        *,
        metered: bool,
        context_tokens: int,
        api: str = "/v1",
        extras: Json | None = None,
    ) -> None:
        self.name = f"the OpenAI-style server at {wire.url}"
        self.model = model
        self.context_tokens = context_tokens
        self.metered = metered
        self.pins = {"model": model}
        self._wire = wire
        self._api = api
        self._body = {
            "model": model,
            "temperature": settings.temperature,
            "stream": True,
            "stream_options": {"include_usage": True},
            **(extras or {}),
        }
        is_openai = httpx.URL(wire.url).host == "api.openai.com"
        self._limit = "max_completion_tokens" if is_openai else "max_tokens"

    async def stream(self, prompt: Prompt, max_tokens: int) -> AsyncGenerator[str | Usage, None]:
        body = self._body | {"messages": [asdict(m) for m in prompt], self._limit: max_tokens}
        figures: Json = {}
        finished = False
        async with aclosing(self._wire.events(f"{self._api}/chat/completions", body)) as events:
            async for event in events:
                choice = (event.get("choices") or [{}])[0]
                if text := _text((choice.get("delta") or {}).get("content")):
                    yield text
                figures |= (event.get("usage") or {}) | (event.get("timings") or {})
                finished |= bool(choice.get("finish_reason") or event.get("done"))
        if not finished:
            raise self._wire.unfinished()
        yield _usage(figures)

    async def is_loaded(self) -> bool:
        await self._wire.probe(f"{self._api}/models")
        return True  # all that this API can tell is that the server is there

    async def load(self) -> None:
        """Such servers load a model when it is first asked."""

    async def unload(self) -> None:
        """They also decide alone when to let it go."""

    async def restore(self, head: Prompt) -> bool:
        return False

    async def save(self, head: Prompt) -> None:
        """This API has no snapshots."""

    async def aclose(self) -> None:
        await self._wire.aclose()


def _text(content: str | list[Json] | None) -> str | None:
    if isinstance(content, list):  # typed parts, among which reasoning has a type of its own
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content


def _usage(figures: Json) -> Usage:
    if "cache_n" in figures:
        fresh = figures["prompt_n"]
        return Usage(figures["cache_n"] + fresh, fresh, figures["prompt_ms"] / 1000)
    total = figures.get("prompt_tokens")
    details = figures.get("prompt_tokens_details") or {}
    cached = details.get("cached_tokens", figures.get("prompt_cache_hit_tokens"))
    return Usage(total, None if total is None or cached is None else total - cached)
