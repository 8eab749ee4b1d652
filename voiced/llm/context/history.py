"""What has been said, and the file that keeps it across restarts."""

import asyncio
import logging
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from voiced import paths
from voiced.llm.providers.backend import RawToolCall
from voiced.statefile import StateFile

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Round:
    """What the model said and called before it had an answer."""

    text: str
    calls: tuple[RawToolCall, ...]
    results: tuple[str, ...]


@dataclass(frozen=True)
class Exchange:
    user: str
    reply: str = ""
    interrupted: bool = False
    instructions: str = ""  # those of the profile that was asked
    images: tuple[str, ...] = ()  # JPEG in base64, as servers take it
    rounds: tuple[Round, ...] = ()


@dataclass(frozen=True)
class ChatHistory:
    summary: str = ""
    exchanges: tuple[Exchange, ...] = ()
    spoken_at: float = 0.0  # on the wall clock, which runs through suspends and restarts


class _Stored(BaseModel):
    version: Literal[1]
    conversations: dict[str, ChatHistory]


class HistoryFile:
    """Conversations by name. A failure to write costs only the stored copy."""

    def __init__(self) -> None:
        self._file = StateFile(paths.state_dir, "history.json", _Stored)
        self._conversations: dict[str, ChatHistory] = {}
        self._writing: asyncio.Future[OSError | None] | None = None

    def load(self, names: Collection[str]) -> dict[str, ChatHistory]:
        """Those with other names, whose profiles are gone, go with the next write."""
        stored = self._file.load()
        found = stored.conversations if stored else {}
        self._conversations = {name: found.get(name, ChatHistory()) for name in names}
        return dict(self._conversations)

    def save(self, name: str, conversation: ChatHistory) -> None:
        self._conversations[name] = conversation
        kept = {name: c for name, c in self._conversations.items() if c != ChatHistory()}
        self._writing = self._file.save(_Stored(version=1, conversations=kept) if kept else None)
        self._writing.add_done_callback(_report)

    async def aclose(self) -> None:
        if self._writing:
            await asyncio.wait([self._writing])


def _report(writing: asyncio.Future[OSError | None]) -> None:
    if not writing.cancelled() and (error := writing.result()):
        log.warning("The conversation goes on, but could not be stored: %s", error)
