"""What a turn says, wherever it comes from."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from voiced.pcm import Sound

Committed = Callable[[], Awaitable[None]]


@dataclass
class Aside:
    """Words of voiced's own, spoken apart so that no open code fence of the model's hides them."""

    text: str
    needs_consent: bool = False
    consented: bool = False  # set by the turn, before it asks for the next item


@dataclass(frozen=True)
class Recording:
    text: str
    sounds: Sequence[Sound]


Item = str | Aside | Recording


class Answer(ABC):
    """Until `committed` returns, the turn may be a wrong guess, and nothing may be done."""

    voice: str | None = None
    _acted = False
    keeps_sound = False  # `finish` wants the sounds

    @property
    def has_acted(self) -> bool:
        """Whether it changed something, and so cannot be taken back and asked again."""
        return self._acted

    @abstractmethod
    def items(self, committed: Committed) -> AsyncGenerator[Item, None]: ...

    def finish(self, heard: str, sounds: Sequence[Sound], *, interrupted: bool) -> None:  # noqa: B027
        """The turn is over. `heard` leaves out asides."""

    def facts(self) -> dict[str, Any]:
        """Further fields of the turn's `TurnEnded`."""
        return {}


class Deed(Answer):
    """Does something once the turn is committed, and says what that returns."""

    def __init__(self, do: Callable[[], Awaitable[str | None]]) -> None:
        self._do = do

    async def items(self, committed: Committed) -> AsyncGenerator[Item, None]:
        await committed()
        self._acted = True
        if text := await self._do():
            yield text
