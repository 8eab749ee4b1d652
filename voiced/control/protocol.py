"""What a client may send on the control socket."""

import time
from typing import Annotated, Literal

from pydantic import Base64Bytes, BaseModel, ConfigDict, Field, FiniteFloat, TypeAdapter

from voiced.request import Request


class _Message(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _Purposeful(_Message):
    profile: str | None = None
    dictate: bool = False
    no_cache: bool = False
    attachment: str = ""
    images: tuple[Base64Bytes, ...] = ()

    def request(self) -> Request:
        return Request(**{name: value for name, value in self if name not in ("command", "at")})


class Press(_Purposeful):
    command: Literal["press", "toggle"]
    at: FiniteFloat = Field(default_factory=time.monotonic)


class Release(_Message):
    command: Literal["release"]
    at: FiniteFloat = Field(default_factory=time.monotonic)


class Attach(_Purposeful):
    command: Literal["attach"]


class Abandon(_Message):
    """What was to be attached cannot be had. A key binding has no terminal to say so on."""

    command: Literal["abandon"]
    reason: str


class Plain(_Message):
    command: Literal["stop", "confirm", "reset", "mute", "unmute", "status"]


class LastReply(_Message):
    command: Literal["last_reply"]


class Ask(_Purposeful):
    command: Literal["ask"]
    text: str
    silent: bool = False


class Follow(_Message):
    command: Literal["follow"]
    only: frozenset[str] = frozenset()


Message = Press | Release | Attach | Abandon | Plain | LastReply | Ask | Follow

MESSAGES: TypeAdapter[Message] = TypeAdapter(Annotated[Message, Field(discriminator="command")])
