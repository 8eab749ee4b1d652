"""Any server that speaks OpenAI's chat completions: vLLM, LM Studio, the cloud."""

import json
from collections.abc import AsyncGenerator
from dataclasses import replace

import httpx

from voiced.config.sections.llm import LlmSettings
from voiced.llm.base import Usage
from voiced.llm.providers.backend import Backend, Prompt, PromptMessage, RawToolCall
from voiced.llm.providers.http import HttpClient, Json, as_text

# No thinking, and a fixed date for the templates that print one ahead of the system prompt.
TEMPLATE_OPTIONS = {"chat_template_kwargs": {"enable_thinking": False, "date_string": "unknown"}}


class OpenAiServer(Backend):
    def __init__(
        self,
        http: HttpClient,
        model: str,
        settings: LlmSettings,
        *,
        metered: bool,
        context_tokens: int,
        api: str = "/v1",
        extras: Json | None = None,
    ) -> None:
        name = f"the OpenAI-style server at {http.url}"
        super().__init__(name, model, context_tokens, metered=metered)
        self.pins = {"model": model}
        self._http = http
        self._api = api
        self._body = {
            "model": model,
            "temperature": settings.temperature,
            "stream": True,
            "stream_options": {"include_usage": True},
            **(extras or {}),
        }
        is_openai = httpx.URL(http.url).host == "api.openai.com"
        self._limit = "max_completion_tokens" if is_openai else "max_tokens"

    async def stream(
        self, prompt: Prompt, max_tokens: int
    ) -> AsyncGenerator[str | RawToolCall | Usage, None]:
        body = self._request(prompt) | {self._limit: max_tokens}
        calls: dict[object, RawToolCall] = {}
        figures: Json = {}
        finished = truncated = False
        async with self._http.stream(f"{self._api}/chat/completions", body) as events:
            async for event in events:
                choice = (event.get("choices") or [{}])[0]
                delta = choice.get("delta") or {}
                if text := _text(delta.get("content")):
                    yield str(text)
                for fragment in delta.get("tool_calls") or ():
                    _gather(calls, fragment)
                figures |= (event.get("usage") or {}) | (event.get("timings") or {})
                finished |= bool(choice.get("finish_reason") or event.get("done"))
                truncated |= choice.get("finish_reason") == "length"
            usage = replace(_usage(figures), truncated=truncated)
        if not finished:
            raise self._http.unfinished()
        for call in calls.values():
            yield call
        yield usage

    async def is_loaded(self) -> bool:
        await self._http.probe(f"{self._api}/models")
        return True  # all that this API can tell is that the server is there

    async def aclose(self) -> None:
        await self._http.aclose()

    def _request(self, prompt: Prompt) -> Json:
        body = self._body | {"messages": [_message(message) for message in prompt]}
        if prompt[0].tools:
            body["tools"] = [json.loads(schema) for schema in prompt[0].tools]
        return body


def _message(message: PromptMessage) -> Json:
    sent: Json = {"role": message.role, "content": message.content}
    if message.images:
        urls = (f"data:image/jpeg;base64,{image}" for image in message.images)
        images = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
        sent["content"] = [*images, {"type": "text", "text": message.content}]
    if message.calls:
        sent["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in message.calls
        ]
    if message.result_of:
        sent["tool_call_id"] = message.result_of.id
    return sent


def _gather(calls: dict[object, RawToolCall], fragment: Json) -> None:
    """Add a streamed fragment to its call. One without an index is a whole call."""
    key = fragment.get("index", len(calls))
    function = fragment.get("function") or {}
    call = calls.get(key, RawToolCall("", "", ""))
    calls[key] = RawToolCall(
        call.id or fragment.get("id") or "",
        call.name or function.get("name") or "",
        call.arguments + as_text(function.get("arguments") or ""),
    )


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
