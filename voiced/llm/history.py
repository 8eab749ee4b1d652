"""What has been said, and the file that keeps it across restarts."""

import asyncio
import logging
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from voiced import paths

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Exchange:
    user: str
    reply: str
    interrupted: bool = False


@dataclass(frozen=True)
class Conversation:
    summary: str = ""
    exchanges: tuple[Exchange, ...] = ()
    spoken_at: float = 0.0  # on the wall clock, which runs through suspends and restarts


class _Stored(BaseModel):
    version: Literal[1]
    conversation: Conversation


class HistoryFile:
    """Writes happen in order and off the event loop. A failure costs only the stored copy."""

    def __init__(self) -> None:
        self._writer = ThreadPoolExecutor(1, "history")

    def load(self) -> Conversation:
        try:
            return _Stored.model_validate_json(_path().read_bytes()).conversation
        except FileNotFoundError:
            pass
        except (OSError, ValueError):
            name = f"history.damaged-{time.time_ns()}.json"
            log.warning("The stored conversation is unreadable; setting it aside as %s.", name)
            with suppress(OSError):
                _path().rename(_path().with_name(name))
        return Conversation()

    def save(self, conversation: Conversation) -> None:
        self._writer.submit(_write, conversation)

    async def aclose(self) -> None:
        await asyncio.to_thread(self._writer.shutdown)


def _path() -> Path:
    return paths.state_dir() / "history.json"


def _write(conversation: Conversation) -> None:
    try:
        draft = _path().with_suffix(".part")
        if conversation == Conversation():
            draft.unlink(missing_ok=True)
            _path().unlink(missing_ok=True)
            return
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(_Stored(version=1, conversation=conversation).model_dump_json().encode())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(_path())
    except OSError as error:
        log.warning("The conversation goes on, but could not be stored: %s", error)
