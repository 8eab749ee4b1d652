"""What voiced needs from a language model server."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from voiced.errors import VoicedError


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


Prompt = Sequence[Message]


@dataclass(frozen=True)
class Usage:
    """What a server says about a finished request; None where it does not say."""

    prompt_tokens: int | None = None
    fresh_tokens: int | None = None
    read_seconds: float | None = None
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


class Backend(Protocol):
    name: str
    model: str
    context_tokens: int
    metered: bool
    pins: dict[str, str]  # the settings that choose this back end and model again

    def stream(self, prompt: Prompt, max_tokens: int) -> AsyncGenerator[str | Usage, None]:
        """The reply's text, then one Usage. Closing the generator closes the connection."""

    async def is_loaded(self) -> bool:
        """Whether the model is in memory. Asking neither loads it nor disturbs its cache."""

    async def load(self) -> None:
        """Bring the model into memory, or keep it there, without disturbing its cache."""

    async def unload(self) -> None:
        """Give the model's memory back, where the server allows it."""

    async def restore(self, head: Prompt) -> bool:
        """Fill the cache from a snapshot of `head`, if there is one."""

    async def save(self, head: Prompt) -> None:
        """Keep the cache, which holds `head`, as a snapshot, where the server allows it."""

    async def aclose(self) -> None:
        """Let go of connections and processes."""
