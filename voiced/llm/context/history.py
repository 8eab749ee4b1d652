"""A chat's history, and the file that keeps it across restarts."""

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
    """One round of tool calls: the text before them, the calls and their results."""

    text: str
    calls: tuple[RawToolCall, ...]
    results: tuple[str, ...]


@dataclass(frozen=True)
class Exchange:
    """A user's message and the reply to it. The field names are keys in history.json."""

    user: str
    reply: str = ""
    interrupted: bool = False
    instructions: str = ""  # those of the profile that was asked
    images: tuple[str, ...] = ()  # JPEG in base64, as servers take it
    rounds: tuple[Round, ...] = ()


@dataclass(frozen=True)
class ChatHistory:
    """A summary of the oldest exchanges, and those after it."""

    summary: str = ""
    exchanges: tuple[Exchange, ...] = ()
    spoken_at: float = 0.0  # on the wall clock, which runs through suspends and restarts


class _StoredHistories(BaseModel):
    version: Literal[1]
    conversations: dict[str, ChatHistory]


class HistoryFile:
    """Histories by profile name. If a write fails, the chat goes on in memory."""

    def __init__(self) -> None:
        self._file = StateFile(paths.state_dir, "history.json", _StoredHistories)
        self._histories: dict[str, ChatHistory] = {}
        self._writing: asyncio.Future[OSError | None] | None = None

    def load(self, names: Collection[str]) -> dict[str, ChatHistory]:
        """The histories with these names. Others, whose profiles are gone, go at the next save."""
        stored = self._file.load()
        found = stored.conversations if stored else {}
        self._histories = {name: found.get(name, ChatHistory()) for name in names}
        return dict(self._histories)

    def save(self, name: str, history: ChatHistory) -> None:
        self._histories[name] = history
        kept = {name: each for name, each in self._histories.items() if each != ChatHistory()}
        self._writing = self._file.save(
            _StoredHistories(version=1, conversations=kept) if kept else None
        )
        self._writing.add_done_callback(_report)

    async def aclose(self) -> None:
        if self._writing:
            await asyncio.wait([self._writing])


def _report(writing: asyncio.Future[OSError | None]) -> None:
    if not writing.cancelled() and (error := writing.result()):
        log.warning("The conversation goes on, but could not be stored: %s", error)
