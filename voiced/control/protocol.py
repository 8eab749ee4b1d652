"""What a client may send on the control socket. docs/socket.md describes it."""

import time
from typing import Annotated, Literal

from pydantic import Base64Bytes, BaseModel, ConfigDict, Field, FiniteFloat, TypeAdapter

from voiced.request import TurnOptions


class _Command(BaseModel):
    model_config = ConfigDict(extra="forbid")


class SettingsCommand(_Command):
    """`settings` has digests of the settings that the client was given, by dotted key."""

    settings: dict[str, str] = {}


class OptionsCommand(SettingsCommand):
    profile: str | None = None
    dictate: bool = False
    no_cache: bool = False
    attachment: str = ""
    images: tuple[Base64Bytes, ...] = ()

    def options(self, *, silent: bool = False) -> TurnOptions:
        return TurnOptions(
            self.profile, self.attachment, self.images, silent, self.no_cache, self.dictate
        )


class PressCommand(OptionsCommand):
    command: Literal["press", "toggle"]
    at: FiniteFloat = Field(default_factory=time.monotonic)


class ReleaseCommand(_Command):
    command: Literal["release"]
    at: FiniteFloat = Field(default_factory=time.monotonic)


class AttachCommand(OptionsCommand):
    command: Literal["attach"]


class AbandonCommand(_Command):
    """What was to be attached cannot be had. A key binding has no terminal to say so on."""

    command: Literal["abandon"]
    reason: str


class DecideCommand(_Command):
    command: Literal["confirm", "decline"]
    call_id: str | None = None


class PlainCommand(SettingsCommand):
    command: Literal["stop", "reset", "mute", "unmute", "status", "last_reply", "address"]


class AskCommand(OptionsCommand):
    command: Literal["ask"]
    text: str
    silent: bool = False
    only: frozenset[str] = frozenset({"Token", "StateChanged"})


class SayCommand(SettingsCommand):
    command: Literal["say"]
    text: str


class ReserveCommand(_Command):
    command: Literal["reserve"]


class FollowCommand(_Command):
    command: Literal["follow"]
    only: frozenset[str] = frozenset()


AnyCommand = (
    PressCommand
    | ReleaseCommand
    | AttachCommand
    | AbandonCommand
    | DecideCommand
    | PlainCommand
    | AskCommand
    | SayCommand
    | ReserveCommand
    | FollowCommand
)

COMMANDS: TypeAdapter[AnyCommand] = TypeAdapter(
    Annotated[AnyCommand, Field(discriminator="command")]
)
