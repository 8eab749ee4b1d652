"""What voiced needs from a language model server."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal

from voiced.errors import UsageError, VoicedError
from voiced.llm.base import Role, Usage
from voiced.llm.reasoning import ReplyStart

Capability = Literal["tools", "vision"]

REASONING_TOKENS = 4096  # what a model that reasons may spend on it, besides llm.max_tokens


@dataclass(frozen=True)
class RawToolCall:
    """A tool call as servers send it and as history stores it."""

    id: str
    name: str
    arguments: str  # JSON, unless the model got it wrong
    # JSON: what the server wants back with the call, such as a thought signature.
    echo: str = field(default="", repr=False)


class Unspoken(Enum):
    """An event in a stream that has none of the reply's text."""

    REASONING = auto()
    OTHER = auto()


StreamItem = str | Unspoken | RawToolCall | Usage


@dataclass(frozen=True)
class PromptMessage:
    """A message in the form that servers take, with its tools and images already encoded."""

    role: Role
    content: str
    tools: tuple[str, ...] = ()  # system: each schema as JSON
    slot: int = 0  # system: the cache slot that the prompt is meant for
    images: tuple[str, ...] = ()  # user: JPEG in base64
    interim: bool = False  # user: it is still being spoken, so no reply need be opened after it
    requires_call: bool = False  # the last message: the reply to it must be a tool call
    calls: tuple[RawToolCall, ...] = ()  # assistant
    result_of: RawToolCall | None = None  # tool


Prompt = Sequence[PromptMessage]


def slot_of(prompt: Prompt, slots: int) -> int:
    """Prompts for which a server has no slot left share its last."""
    return min(prompt[0].slot, slots - 1)


class UnreachableError(VoicedError):
    """The server is not running, or is still starting."""


class ContextFullError(VoicedError):
    """The prompt does not fit in the model's context."""

    def __init__(self) -> None:
        super().__init__(
            "The message does not fit in the model's context; "
            "shorten it or raise llm.context_tokens."
        )


class ToolsRefusedError(UsageError):
    """The server takes no tools for this model. The request can be made again without them."""


def unsupported(model: str, capability: Capability) -> UsageError:
    if capability == "tools":
        return ToolsRefusedError(
            f"{model} or its chat template cannot call tools, so it gets none; choose a model that "
            "can, or set tools = [] in the profile (profiles.default, if you use no other)."
        )
    return UsageError(
        f"{model} cannot see images; choose a model with vision, "
        "and for the embedded server set llm.projector too."
    )


class Backend(ABC):
    """One model on one server. The defaults suit a server that manages its model by itself."""

    # Whether the server goes on with a long prefill after the connection has closed.
    prefill_outlives_request = False
    # Whether prefilling one more word costs little more than that word.
    prefills_by_word = False
    # Whether it answers `requires_call` under a grammar that allows only well-formed calls.
    can_require_call = False

    def __init__(self, name: str, model: str, context_tokens: int, *, metered: bool) -> None:
        self.name = name
        self.model = model
        self.context_tokens = context_tokens
        self.metered = metered
        self.slots = 1  # how many prompts it keeps cached for us
        self.lacks: set[Capability] = set()  # as far as the server tells
        self.pins: dict[str, str] = {}  # the settings that choose this back end and model again
        self.reasons = False  # whether the model reasons although it was asked not to
        self.reply_start: ReplyStart = "answer"  # as far as the server tells
        self.swaps_models = False  # whether loading ours may push out another client's

    @property
    def allows_prefill(self) -> bool:
        """Whether it may get requests that only load the model or fill its cache."""
        return not self.metered

    def expect_reasoning(self) -> None:
        self.reasons = True

    def token_limit(self, prompt: Prompt, max_tokens: int, *, reasons: bool = False) -> int:
        """The limit to send, since servers count reasoning toward it. A prefill keeps its 1."""
        if not (reasons or self.reasons) or max_tokens == 1:
            return max_tokens
        texts = (text for message in prompt for text in (message.content, *message.tools))
        used = sum(len(text.encode()) // 3 + 8 for text in texts)  # on the large side
        return max(max_tokens, min(max_tokens + REASONING_TOKENS, self.context_tokens - used))

    @abstractmethod
    def stream(self, prompt: Prompt, max_tokens: int) -> AsyncGenerator[StreamItem]:
        """The reply's text, its calls, then one Usage. Closing this closes the connection."""

    async def is_loaded(self) -> bool:
        """Whether the model is in memory. Asking neither loads it nor disturbs its cache."""
        return True

    async def load(self) -> None:  # noqa: B027
        """Bring the model into memory, or keep it there, without disturbing its cache."""

    async def unload(self) -> None:  # noqa: B027
        """Free the model's memory, where the server allows it."""

    async def restore(self, prefix: Prompt) -> bool:
        """Fill the cache from a snapshot of `prefix`, if there is one."""
        return False

    async def save(self, prefix: Prompt) -> None:  # noqa: B027
        """Save the cache, which holds `prefix`, as a snapshot, where the server allows it."""

    async def aclose(self) -> None:  # noqa: B027
        """Close connections and end processes."""
