"""What voiced needs from a language model server."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from voiced.errors import UsageError, VoicedError

Ability = Literal["tools", "vision"]


@dataclass(frozen=True)
class RawToolCall:
    id: str
    name: str
    arguments: str  # JSON, unless the model got it wrong


@dataclass(frozen=True)
class PromptMessage:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tools: tuple[str, ...] = ()  # system: each schema as JSON
    slot: int = 0  # system: which of the server's caches is meant for this prefix
    images: tuple[str, ...] = ()  # user: JPEG in base64
    calls: tuple[RawToolCall, ...] = ()  # assistant
    answers: RawToolCall | None = None  # tool


Prompt = Sequence[PromptMessage]


def slot_of(prompt: Prompt, slots: int) -> int:
    """Heads for which a server has no slot left share its last."""
    return min(prompt[0].slot, slots - 1)


@dataclass(frozen=True)
class Usage:
    """What a server says about a finished request; None where it does not say."""

    prompt_tokens: int | None = None
    fresh_tokens: int | None = None
    prefill_seconds: float | None = None
    load_seconds: float = 0.0


class UnreachableError(VoicedError):
    """The server is not there, or not yet."""


class ContextFullError(VoicedError):
    """The prompt does not fit in the model's context."""

    def __init__(self) -> None:
        super().__init__(
            "The message does not fit in the model's context; "
            "shorten it or raise llm.context_tokens."
        )


def unable(model: str, ability: Ability) -> UsageError:
    if ability == "tools":
        return UsageError(
            f"{model} or its chat template cannot call tools; choose a model that can, "
            "or set tools = [] in the profile (profiles.default, if you use no other)."
        )
    return UsageError(
        f"{model} cannot see images; choose a model with vision, "
        "and for the embedded server set llm.projector too."
    )


class Backend(Protocol):
    name: str
    model: str
    context_tokens: int
    metered: bool
    slots: int  # how many prompts it keeps cached for us
    lacks: set[Ability]  # as far as the server tells
    pins: dict[str, str]  # the settings that choose this back end and model again

    def stream(
        self, prompt: Prompt, max_tokens: int
    ) -> AsyncGenerator[str | RawToolCall | Usage, None]:
        """The reply's text, its calls, then one Usage. Closing this closes the connection."""

    async def is_loaded(self) -> bool:
        """Whether the model is in memory. Asking neither loads it nor disturbs its cache."""

    async def load(self) -> None:
        """Bring the model into memory, or keep it there, without disturbing its cache."""

    async def unload(self) -> None:
        """Give the model's memory back, where the server allows it."""

    async def restore(self, prefix: Prompt) -> bool:
        """Fill the cache from a snapshot of `prefix`, if there is one."""

    async def save(self, prefix: Prompt) -> None:
        """Keep the cache, which holds `prefix`, as a snapshot, where the server allows it."""

    async def aclose(self) -> None:
        """Let go of connections and processes."""
