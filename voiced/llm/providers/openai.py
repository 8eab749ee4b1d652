"""Any server that speaks OpenAI's chat completions: vLLM, LM Studio, the cloud."""

import json
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import replace

from voiced.config.sections.llm import LlmSettings
from voiced.errors import UsageError, VoicedError
from voiced.llm.base import Usage
from voiced.llm.cache.snapshots import digest
from voiced.llm.providers.backend import Backend, Prompt, PromptMessage, StreamItem, Unspoken
from voiced.llm.providers.dialects import GENERIC, TEMPLATE_OPTIONS, Dialect
from voiced.llm.providers.http import BadRequestError, HttpClient, Json, merged
from voiced.llm.providers.openai_calls import CallCollector, echoed
from voiced.llm.reasoning import ends_in_reasoning

_REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")
_REASONING_NAME = re.compile(r"(?<!non-)(think|reason)|magistral|qwq|\br1\b", re.IGNORECASE)
# Gemini does not always say which argument it finds invalid.
_ABOUT_OPTIONS = re.compile(r"reason|think|template|stream_options|invalid argument", re.IGNORECASE)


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
        dialect: Dialect = GENERIC,
    ) -> None:
        name = f"the OpenAI-style server at {http.url}"
        super().__init__(name, model, context_tokens, metered=metered)
        self.pins = {"model": model}
        self.reasons = settings.sets_reasoning or bool(_REASONING_NAME.search(model))
        self._http = http
        self._api = api
        self._settings = settings
        self._dialect = dialect
        self._origin = digest(http.url, model)
        self._limit_field = dialect.limit_field
        self._temperature = settings.temperature
        # The options that the model took last. Ours for reasoning give way to the user's.
        self._accepted = 0
        if settings.sets_reasoning and dialect.separates_reasoning:
            self._accepted = len(dialect.options) - 1
        if not dialect.separates_reasoning:
            self.reply_start = "likely" if _REASONING_NAME.search(model) else "unknown"

    async def learn_reply_start(self) -> None:
        """Ask vLLM how its template ends a prompt."""
        messages = [{"role": "user", "content": "Hello"}]
        body = {"model": self.model, "messages": messages, "return_token_strs": True}
        with suppress(VoicedError, TypeError):
            found = await self._http.call("/tokenize", body | TEMPLATE_OPTIONS)
            if ends_in_reasoning("".join(found.get("token_strs", ())[-8:])):
                self.reply_start = "reasoning"
                self.reasons = True

    async def stream(self, prompt: Prompt, max_tokens: int) -> AsyncGenerator[StreamItem]:
        """A refusal of our own options leads to another request, with the dialect's next ones."""
        choice = self._accepted
        while True:
            options = self._dialect.options[choice]
            limit_field = self._limit_field
            limit = {limit_field: self.token_limit(prompt, max_tokens, reasons=options.reasons)}
            body = merged(self._request(prompt) | options.fields | limit, self._settings.extra_body)
            try:
                async with aclosing(self._items(body)) as items:
                    async for item in items:
                        self._accepted = choice
                        self.reasons |= options.reasons
                        yield item
                return
            except BadRequestError as error:
                if limit_field == "max_tokens" and "max_completion_tokens" in error.reason:
                    self._limit_field = "max_completion_tokens"
                elif "temperature" in error.reason and "temperature" in body:
                    raise UsageError(
                        f"{self.model} refuses the temperature ({error.reason}); "
                        "remove llm.temperature."
                    ) from None
                elif _ABOUT_OPTIONS.search(error.reason) and self._dialect.options[choice + 1 :]:
                    choice += 1
                else:
                    raise

    async def is_loaded(self) -> bool:
        await self._http.probe(f"{self._api}/models")
        return True  # all that this API can tell is that the server is there

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _items(self, body: Json) -> AsyncGenerator[StreamItem]:
        collector = CallCollector(self._origin)
        figures: Json = {}
        finished = truncated = False
        async with self._http.stream(f"{self._api}/chat/completions", body) as events:
            async for event in events:
                choice = (event.get("choices") or [{}])[0]
                delta = choice.get("delta") or {}
                text = _text(delta.get("content"))
                if _has_reasoning(delta):
                    yield Unspoken.REASONING
                elif not text and "prompt_progress" not in event:
                    yield Unspoken.OTHER
                if text:
                    yield str(text)
                collector.add(delta)
                figures |= (event.get("usage") or {}) | (event.get("timings") or {})
                finished |= bool(choice.get("finish_reason") or event.get("done"))
                truncated |= choice.get("finish_reason") == "length"
            usage = replace(usage_from(figures), truncated=truncated)
            self.reasons |= bool(
                (figures.get("completion_tokens_details") or {}).get("reasoning_tokens")
            )
        if not finished:
            raise self._http.unfinished()
        for call in collector.calls():
            yield call
        yield usage

    def _request(self, prompt: Prompt) -> Json:
        messages = [self._message(message) for message in prompt]
        wanted = self._dialect.wants_reasoning_content and self.reasons
        if wanted or any("reasoning_content" in message for message in messages):
            for message in messages:
                if message["role"] == "assistant":
                    message.setdefault("reasoning_content", "")
        body: Json = {"model": self.model, "stream": True, "messages": messages}
        if self._temperature is not None:
            body["temperature"] = self._temperature
        if prompt[0].tools:
            body["tools"] = [json.loads(schema) for schema in prompt[0].tools]
        return body

    def _message(self, message: PromptMessage) -> Json:
        sent: Json = {"role": message.role, "content": message.content}
        if message.images:
            urls = (f"data:image/jpeg;base64,{image}" for image in message.images)
            images = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
            sent["content"] = [*images, {"type": "text", "text": message.content}]
        for call in message.calls:
            in_call, in_message = echoed(call, self._origin)
            function = {"name": call.name, "arguments": call.arguments}
            entry = {"id": self._call_id(call.id), "type": "function", "function": function}
            sent.setdefault("tool_calls", []).append(entry | in_call)
            sent |= in_message
        if message.result_of:
            sent["tool_call_id"] = self._call_id(message.result_of.id)
        return sent

    def _call_id(self, stored: str) -> str:
        """History may hold ids that another server made."""
        refused = self._dialect.short_call_ids and not re.fullmatch(r"[A-Za-z0-9]{9}", stored)
        return digest(stored)[:9] if refused else stored


def _text(content: str | list[Json] | None) -> str | None:
    if isinstance(content, list):  # typed parts, among which reasoning has a type of its own
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content


def _has_reasoning(delta: Json) -> bool:
    parts = content if isinstance(content := delta.get("content"), list) else ()
    in_parts = any(part.get("type") == "thinking" for part in parts)
    return in_parts or any(map(delta.get, _REASONING_FIELDS))


def usage_from(figures: Json) -> Usage:
    if "cache_n" in figures:
        fresh = figures["prompt_n"]
        return Usage(figures["cache_n"] + fresh, fresh, figures["prompt_ms"] / 1000)
    total = figures.get("prompt_tokens")
    details = figures.get("prompt_tokens_details") or {}
    cached = details.get("cached_tokens", figures.get("prompt_cache_hit_tokens"))
    return Usage(total, None if total is None or cached is None else total - cached)
