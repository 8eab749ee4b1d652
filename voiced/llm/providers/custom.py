"""A program's own `LLM` as a back end."""

import base64
import json
from collections.abc import AsyncGenerator
from contextlib import aclosing

from voiced.config.sections.llm import LlmSettings
from voiced.errors import VoicedError
from voiced.llm.base import LLM, ChatMessage, ToolCall, Usage
from voiced.llm.providers.backend import Backend, Prompt, PromptMessage, RawToolCall, StreamItem


class CustomBackend(Backend):
    def __init__(self, llm: LLM, settings: LlmSettings) -> None:
        super().__init__(
            name="this program",
            model=llm.name,
            context_tokens=settings.context_tokens or llm.context_tokens,
            metered=llm.metered,
        )
        self._llm = llm

    @property
    def allows_prefill(self) -> bool:
        return self._llm.prefill and not self.metered

    async def stream(self, prompt: Prompt, max_tokens: int) -> AsyncGenerator[StreamItem]:
        messages = [_message(message) for message in prompt]
        calls: list[RawToolCall] = []  # held back: a stream that breaks off must run nothing
        usage = Usage()
        limit = self.token_limit(prompt, max_tokens)
        try:
            async with aclosing(self._llm.stream(messages, limit)) as items:
                async for item in items:
                    if isinstance(item, Usage):
                        usage = item
                    elif isinstance(item, ToolCall):
                        calls.append(RawToolCall(item.id, item.name, json.dumps(item.arguments)))
                    elif not isinstance(item, str):
                        raise TypeError(f"yielded {type(item).__name__}, not str")
                    elif item:
                        yield item
        except VoicedError:
            raise
        except Exception as error:  # it fails the turn, like a server's error, and nothing more
            raise VoicedError(f"{self.model} failed ({error!r}); check its stream().") from error
        for call in calls:
            yield call
        yield usage


def _message(message: PromptMessage) -> ChatMessage:
    return ChatMessage(
        message.role,
        message.content,
        tools=tuple(map(json.loads, message.tools)),
        images=tuple(map(base64.b64decode, message.images)),
        calls=tuple(map(_call, message.calls)),
        result_of=_call(message.result_of) if message.result_of else None,
    )


def _call(call: RawToolCall) -> ToolCall:
    return ToolCall(call.name, json.loads(call.arguments), call.id)
