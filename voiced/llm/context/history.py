"""A chat's history, and the file that keeps it across restarts."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from voiced import atomic, paths, state_folder
from voiced.errors import VoicedError
from voiced.expiry import has_expired
from voiced.llm.providers.backend import RawToolCall
from voiced.statefile import RetryingStateFile, StateFile, Writing

SWEEP_SECONDS = 10.0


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
    # A skill gave the reply. The reply cache's keys omit this and the rest, as released.
    by_skill: bool = field(default=False, repr=False, compare=False)
    is_in_prompt: bool = field(default=True, repr=False, compare=False)
    # When it was recorded, on the wall clock; 0 in older files.
    at: float = field(default=0.0, repr=False, compare=False)


@dataclass(frozen=True)
class ChatHistory:
    """A summary of the oldest exchanges, and those after it."""

    summary: str = ""
    exchanges: tuple[Exchange, ...] = ()
    spoken_at: float = 0.0  # on the wall clock, which runs through suspends and restarts
    backlog: tuple[Exchange, ...] = ()  # left the prompt before there was time to summarise them


class _StoredHistories(BaseModel):
    version: Literal[1]
    conversations: dict[str, ChatHistory]


class _Lifetime(BaseModel):
    """The llm.forget_after_minutes that the history was stored under. A command may have others."""

    version: Literal[1]
    minutes: float


class _HistoryStateFile(RetryingStateFile[_StoredHistories]):
    """history.json, its lifetime beside it, and the damaged copies that end when it does."""

    def __init__(self, forget_after_minutes: float | None = None) -> None:
        super().__init__(paths.state_dir, state_folder.HISTORY, _StoredHistories)
        self._minutes = forget_after_minutes
        self._lifetime = StateFile(paths.state_dir, "history-lifetime.json", _Lifetime)

    def write(self, content: _StoredHistories | None) -> None:
        super().write(content)
        if content:
            self.record_lifetime()
        else:
            for copy in self._damaged_copies():
                atomic.remove(copy)
            self._lifetime.write(None)

    def record_lifetime(self) -> None:
        if self._minutes is not None:
            lifetime = _Lifetime(version=1, minutes=self._minutes)
            if self._lifetime.load() != lifetime:
                self._lifetime.write(lifetime)

    def expire(self, unrecorded_minutes: Callable[[], float]) -> None:
        if lifetime := self._lifetime.load():
            minutes = lifetime.minutes
        else:
            minutes = 0 if atomic.namesakes(self._lifetime.path) else unrecorded_minutes()
        if not minutes:
            return
        self.expire_copies(minutes)
        if stored := self.load():
            kept = {
                name: history
                for name, history in stored.conversations.items()
                if not has_expired(history.spoken_at, minutes)
            }
            if kept != stored.conversations:
                self.write(_content(kept))

    def expire_copies(self, minutes: float) -> None:
        for copy in (*self._damaged_copies(), *atomic.drafts(self.path)):
            if has_expired(copy.stat().st_mtime, minutes):
                atomic.remove(copy)

    def _damaged_copies(self) -> list[Path]:
        return [each for each in atomic.namesakes(self.path) if paths.DAMAGED in each.name]


class HistoryFile:
    """Histories by profile name. While writing fails, the chat goes on in memory."""

    def __init__(self, forget_after_minutes: float = 0) -> None:
        self._file = _HistoryStateFile(forget_after_minutes)
        self._minutes = forget_after_minutes
        self._histories: dict[str, ChatHistory] = {}
        self._unclaimed: list[float] = []  # when the histories of removed profiles were last used
        self._sweeping: asyncio.Task[None] | None = None

    def load(self, names: Collection[str]) -> dict[str, ChatHistory]:
        """The histories with these names. Others, whose profiles are gone, go at the next save."""
        stored = self._file.load()
        found = stored.conversations if stored else {}
        self._histories = {name: found.get(name, ChatHistory()) for name in names}
        self._unclaimed = [each.spoken_at for name, each in found.items() if name not in names]
        if found:
            with suppress(OSError):  # the next save tries again, and reports it
                self._file.record_lifetime()
        return dict(self._histories)

    def start_sweeping(self) -> None:
        """Until closed, erase what expires in no chat: removed profiles' histories, and copies."""
        if self._minutes:
            self._sweeping = asyncio.create_task(self._sweep())

    def save(self, name: str, history: ChatHistory) -> None:
        self._histories[name] = history
        self._save()

    def erase(self) -> asyncio.Future[None]:
        """Erase every history and every copy. The future fails if anything is left."""
        self._histories.clear()
        return asyncio.ensure_future(_erased(self._save()))

    async def aclose(self) -> None:
        if self._sweeping:
            self._sweeping.cancel()
        await self._file.aclose()

    def _save(self) -> Writing:
        self._unclaimed = []
        return self._file.save(_content(self._histories))

    async def _sweep(self) -> None:
        while True:
            if any(has_expired(at, self._minutes) for at in self._unclaimed):
                self._save()
            with suppress(OSError):  # the next round tries again
                await asyncio.to_thread(self._file.expire_copies, self._minutes)
            await asyncio.sleep(SWEEP_SECONDS)


def read_stored() -> dict[str, ChatHistory]:
    """The stored histories by name. It changes nothing, so a daemon may have the file open."""
    file = paths.state_dir(create=False) / state_folder.HISTORY
    try:
        return _StoredHistories.model_validate_json(file.read_bytes()).conversations
    except FileNotFoundError, NotADirectoryError:
        return {}
    except OSError as error:
        raise VoicedError(
            f"Cannot read {file} ({error.strerror}); check its permissions."
        ) from None
    except ValueError:
        raise VoicedError(f"{file} is damaged, or comes from a newer voiced.") from None


def erase_stored() -> None:
    """As `HistoryFile.erase`, for when no chat has the file open. Hold the `StateLock`."""
    try:
        _HistoryStateFile().write(None)
    except OSError as error:
        raise _not_erased(error) from None


def expire_stored(unrecorded_minutes: Callable[[], float]) -> None:
    """Erase what has outlasted its lifetime while no chat had it open. Hold the `StateLock`.

    `unrecorded_minutes` gives the lifetime of a history that was stored without one; 0 keeps it.
    """
    try:
        _HistoryStateFile().expire(unrecorded_minutes)
    except OSError as error:
        raise _not_erased(error) from None


def _content(histories: dict[str, ChatHistory]) -> _StoredHistories | None:
    kept = {name: each for name, each in histories.items() if each != ChatHistory()}
    return _StoredHistories(version=1, conversations=kept) if kept else None


async def _erased(writing: Writing) -> None:
    if error := await writing:
        raise _not_erased(error)


def _not_erased(error: OSError) -> VoicedError:
    return VoicedError(
        f"The conversation is still on the disk, because {error.filename} cannot be erased "
        f"({error.strerror}); check its folder's permissions, or delete it yourself."
    )
