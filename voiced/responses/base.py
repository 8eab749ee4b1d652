"""A response produces a turn's content, and the turn delivers it."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from voiced.pcm import Sound

if TYPE_CHECKING:
    from voiced.skills.base import FollowUp
    from voiced.skills.topics import Topic


# Puts a reply into the history, with whether its request succeeded.
Record = Callable[[str, bool], None]


@dataclass(frozen=True)
class Previous:
    """What the last turn means for the next request."""

    follow_up: FollowUp | None = None
    was_chat: bool = False
    was_role_play: bool = False
    topic: Topic | None = None


@dataclass(frozen=True)
class Recording:
    """A reply's text with its audio."""

    text: str
    sounds: Sequence[Sound]


class TurnOutput(Protocol):
    """What a response can do with its turn. Nothing is heard or seen while that is speculative."""

    is_silent: bool

    async def write(self, text: str | AsyncGenerator[str]) -> None:
        """Show and speak more of the reply. A generator may raise TruncatedTextError."""

    async def announce(self, text: str) -> None:
        """Show and speak words of voiced's own, which are no part of the reply or the history."""

    def play(self, recording: Recording) -> None: ...

    async def wait_until_heard(self) -> None: ...

    async def before_acting(self, *, reversible: bool = False) -> None:
        """Await this before any side effect. It returns once the turn is committed.

        Unless `Response.undo` can reverse the effect, it also waits until the user can no longer
        add to the question.
        """

    def tool_call(self) -> AbstractContextManager[None]:
        """Hold this while a tool runs. Other turns may then go ahead: the tool may await one."""

    async def request_approval(self, read_back: str) -> bool:
        """Wait for the user to approve the tool call that has just been announced."""


class Response(ABC):
    voice: str | None = None  # a profile's; None for the usual one
    is_repeatable = True  # whether its text becomes the session's last reply
    is_chat = False  # whether the language model wrote it
    is_role_play = False  # whether the model speaks as someone else
    follow_up: FollowUp | None = None  # known once it has run
    topic: Topic | None = None  # a skill's or a refusal's
    needs_audio = False  # whether `finish` wants the reply's sounds
    is_played_elsewhere = False  # whether another process plays it, unknown to the echo canceller

    @abstractmethod
    async def run(self, turn: TurnOutput) -> None: ...

    def finish(self, heard: Recording, *, interrupted: bool) -> None:  # noqa: B027
        """Called when a committed turn ends, with as much of the text as was delivered."""

    def undo(self) -> None:  # noqa: B027
        """Called in place of `finish` when the turn is discarded."""

    def details(self) -> dict[str, Any]:
        """Further fields for the turn's `TurnEnded`."""
        return {}
