"""Ollama's own API, which unlike its /v1 honours `keep_alive` and `num_ctx`."""

import json
import re
from collections.abc import AsyncGenerator
from contextlib import suppress

from voiced.config.address import is_loopback
from voiced.config.sections.llm import LlmSettings
from voiced.errors import VoicedError
from voiced.llm.base import Usage
from voiced.llm.providers.backend import (
    Backend,
    Prompt,
    PromptMessage,
    RawToolCall,
    StreamItem,
    Unspoken,
)
from voiced.llm.providers.http import HttpClient, Json, as_text, merged
from voiced.llm.reasoning import always_opens_reasoning

DEFAULT_CONTEXT = 4096
NANO = 1e-9


def is_named(entry: Json, model: str) -> bool:
    """Whether an entry of /api/tags or /api/ps is this model."""
    return entry["name"].lower() in (model.lower(), f"{model.lower()}:latest")


def least_thinking(shown: Json) -> bool | str:
    """The value of `think` for the model that /api/show describes; False if it need not reason."""
    if values := (shown.get("thinking") or {}).get("values"):
        return False if False in values else min(values, key=_effort)
    if (shown.get("details") or {}).get("family") == "gptoss":
        return "low"
    # With False, Ollama would pass such a model's reasoning on as the answer.
    able = "thinking" in (shown.get("capabilities") or ())
    return able and always_opens_reasoning(shown.get("template") or "")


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
        self._think: bool | str = False
        self._shift: Json = {}
        self.reasons = settings.sets_reasoning

    async def learn_capabilities(self) -> None:
        with suppress(VoicedError):  # a proxy may pass on chat alone
            shown = await self._http.call("/api/show", {"model": self.model})
            if able := shown.get("capabilities") or ():
                self.lacks = {"tools", "vision"}
                self.lacks.difference_update(able)
            self._think = least_thinking(shown)
            if always_opens_reasoning(template := shown.get("template") or ""):
                self.reply_start = "reasoning"
            elif "thinking" in able and not (template or shown.get("thinking")):
                self.reply_start = "likely"
            self.reasons |= bool(self._think) or self.reply_start != "answer"

    async def stream(self, prompt: Prompt, max_tokens: int) -> AsyncGenerator[StreamItem]:
        body = self._body(prompt, num_predict=self.token_limit(prompt, max_tokens))
        if prompt[0].tools:
            body["tools"] = [json.loads(schema) for schema in prompt[0].tools]
        calls: list[RawToolCall] = []  # held back: a stream that breaks off must run nothing
        async with self._http.stream("/api/chat", body) as events:
            async for event in events:
                message = event.get("message") or {}
                if message.get("thinking"):
                    yield Unspoken.REASONING
                text = message.get("content")
                yield str(text) if text else Unspoken.OTHER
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
        await self._learn_version()  # it may have been upgraded since the last load
        await self._http.call("/api/chat", self._body(()))
        await self.is_loaded()  # learns the context size that the server chose

    async def unload(self) -> None:
        await self._http.call("/api/chat", self._body(()) | {"keep_alive": 0})

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _learn_version(self) -> None:
        """Before 0.30, `shift: false` ends a reply when the context is full. From then on it is a
        launch option, and would reload the model after each request of any other client."""
        version = (await self._http.probe("/api/version") or {}).get("version")
        minor = re.match(r"0\.(\d+)\.", str(version))  # a build from source says 0.0.0
        self._shift = {"shift": False} if minor and 0 < int(minor[1]) < 30 else {}

    def _body(self, prompt: Prompt, **options: int) -> Json:
        """Every request is built here, because one with other load options reloads the model."""
        if self._settings.context_tokens:
            options["num_ctx"] = self._settings.context_tokens
        if self._settings.ollama_threads and is_loopback(self._http.url):
            options["num_thread"] = self._settings.ollama_threads
        body = {
            "model": self.model,
            "messages": [_message(message) for message in prompt],
            "keep_alive": round(self._settings.keep_alive_minutes * 60),
            "think": self._think,
            "truncate": False,
            "options": {"temperature": self._settings.local_temperature, **options},
        }
        return merged(body | self._shift, self._settings.extra_body)


def _effort(value: bool | str) -> int:
    return {"minimal": 0, "low": 1}.get(str(value), 2)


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
