"""Ollama's own API, which unlike its /v1 honours `keep_alive` and `num_ctx`."""

import json
from collections.abc import AsyncGenerator
from contextlib import suppress

from voiced.config.sections.llm import LlmSettings
from voiced.errors import VoicedError
from voiced.llm.base import Usage
from voiced.llm.providers.backend import Backend, Prompt, PromptMessage, RawToolCall
from voiced.llm.providers.http import HttpClient, Json, as_text

DEFAULT_CONTEXT = 4096
NANO = 1e-9


def is_named(entry: Json, model: str) -> bool:
    """Whether an entry of /api/tags or /api/ps is this model."""
    return entry["name"].lower() in (model.lower(), f"{model.lower()}:latest")


class Ollama(Backend):
    prefill_outlives_request = True  # it notices a closed connection only when it has text to send

    def __init__(
        self, http: HttpClient, model: str, settings: LlmSettings, *, metered: bool
    ) -> None:
        context_tokens = settings.context_tokens or DEFAULT_CONTEXT
        super().__init__(f"Ollama at {http.url}", model, context_tokens, metered=metered)
        self.pins = {"backend": "ollama", "url": http.url, "model": model}
        self._http = http
        self._settings = settings

    async def learn_capabilities(self) -> None:
        with suppress(VoicedError):  # a proxy may pass on chat alone
            shown = await self._http.call("/api/show", {"model": self.model})
            if able := shown.get("capabilities"):
                self.lacks = {"tools", "vision"}
                self.lacks.difference_update(able)

    async def stream(
        self, prompt: Prompt, max_tokens: int
    ) -> AsyncGenerator[str | RawToolCall | Usage, None]:
        body = self._body(prompt, num_predict=max_tokens)
        if prompt[0].tools:
            body["tools"] = [json.loads(schema) for schema in prompt[0].tools]
        calls: list[RawToolCall] = []  # held back: a stream that breaks off must run nothing
        async with self._http.stream("/api/chat", body) as events:
            async for event in events:
                message = event.get("message") or {}
                if text := message.get("content"):
                    yield str(text)
                calls += map(_call, message.get("tool_calls") or ())
                if event.get("done"):
                    for call in calls:
                        yield call
                    yield Usage(
                        prompt_tokens=event.get("prompt_eval_count"),
                        prefill_seconds=event.get("prompt_eval_duration", 0) * NANO or None,
                        load_seconds=event.get("load_duration", 0) * NANO,
                        truncated=event.get("done_reason") == "length",
                    )
                    return
        raise self._http.unfinished()

    async def is_loaded(self) -> bool:
        if (running := await self._http.probe("/api/ps")) is None:
            return True  # a proxy may pass on chat alone
        for entry in running.get("models") or ():
            if is_named(entry, self.model):
                self.context_tokens = entry.get("context_length") or self.context_tokens
                return True
        return False

    async def load(self) -> None:
        await self._http.call("/api/chat", self._body(()))
        await self.is_loaded()  # learns the context size that the server chose

    async def unload(self) -> None:
        await self._http.call("/api/chat", self._body(()) | {"keep_alive": 0})

    async def aclose(self) -> None:
        await self._http.aclose()

    def _body(self, prompt: Prompt, **options: int) -> Json:
        """Every request is built here, because one with other load options reloads the model."""
        if self._settings.context_tokens:
            options["num_ctx"] = self._settings.context_tokens
        return {
            "model": self.model,
            "messages": [_message(message) for message in prompt],
            "keep_alive": round(self._settings.keep_alive_minutes * 60),
            "think": False,
            "truncate": False,
            "shift": False,
            "options": {"temperature": self._settings.temperature, **options},
        }


def _call(entry: Json) -> RawToolCall:
    function = entry.get("function") or {}
    return RawToolCall(
        entry.get("id") or "", function.get("name") or "", as_text(function.get("arguments"))
    )


def _message(message: PromptMessage) -> Json:
    sent: Json = {"role": message.role, "content": message.content}
    if message.images:
        sent["images"] = message.images
    if message.calls:
        sent["tool_calls"] = [
            {"id": c.id, "function": {"name": c.name, "arguments": json.loads(c.arguments)}}
            for c in message.calls
        ]
    if message.result_of:
        sent |= {"tool_name": message.result_of.name, "tool_call_id": message.result_of.id}
    return sent
