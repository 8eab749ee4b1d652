"""The interface for a language model that a program brings itself."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Role = Literal["system", "user", "assistant", "tool"]


@dataclass(frozen=True)
class ToolCall:
    """A model's request to run a tool. A call without an `id` is given one."""

    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    id: str = ""


@dataclass(frozen=True)
class ChatMessage:
    """One message of a prompt. The first is always the system message."""

    role: Role
    content: str
    tools: tuple[dict[str, Any], ...] = ()  # system: the tools on offer, as OpenAI function schemas
    images: tuple[bytes, ...] = ()  # user: JPEG files
    calls: tuple[ToolCall, ...] = ()  # assistant: the tools that it called
    result_of: ToolCall | None = None  # tool: the call whose result is `content`


@dataclass(frozen=True)
class Usage:
    """What a model reports about a finished request; None where it does not say."""

    prompt_tokens: int | None = None
    fresh_tokens: int | None = None  # prompt tokens that were not in its cache
    prefill_seconds: float | None = None
    load_seconds: float = 0.0
    truncated: bool = False  # the reply ended at `max_tokens`


class LLM(ABC):
    """Subclass this and implement `stream`; the attributes are optional.

    `stream` is called for turns, and for a summary when the history nears `context_tokens`. A
    speculative turn may be discarded, so it should have no side effects. Calls may overlap.
    """

    context_tokens: int = 8192
    metered: bool = False  # whether requests cost money: treated like a cloud model if so
    prefill: bool = False  # whether to fill its prompt cache ahead of turns, with `max_tokens` 1

    @property
    def name(self) -> str:
        """What logs and statistics call the model. Cached replies are kept apart by it."""
        return type(self).__name__

    @abstractmethod
    def stream(
        self, messages: Sequence[ChatMessage], max_tokens: int
    ) -> AsyncGenerator[str | ToolCall | Usage]:
        """Yield the reply as text, and optionally tool calls and one Usage.

        The generator is closed when the turn is cancelled, or after `max_tokens` pieces of text.
        """
