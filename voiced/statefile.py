"""A small JSON file that is its owner's alone, and is never left half written."""

import asyncio
import errno
import json
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from voiced import atomic, paths
from voiced.text import encodable

log = logging.getLogger(__name__)

VERSION = 1
RETRY_S = 2.0

Writing = asyncio.Future[OSError | None]


class _Header(BaseModel):
    version: int


class StateFile[Content: BaseModel]:
    """Give the model a `version: Literal[1]`. A file of a later version is never touched."""

    def __init__(self, folder: Callable[[], Path], name: str, model: type[Content]) -> None:
        self._folder = folder
        self._name = name
        self._model = model
        self._writer = ThreadPoolExecutor(1, name)
        self._may_be_newer = True

    @property
    def path(self) -> Path:
        return self._folder() / self._name

    def load(self) -> Content | None:
        """None if there is no file, a newer one, or a damaged one, which is set aside."""
        try:
            return self._model.model_validate_json(self.path.read_bytes())
        except FileNotFoundError, NotADirectoryError:
            pass
        except OSError, ValueError:
            if self._is_newer():
                log.warning("%s comes from a newer voiced, and is left alone.", self._name)
            else:
                log.warning("%s is unreadable; setting it aside.", self._name)
                with suppress(OSError):
                    paths.set_aside(self.path)
        return None

    def save(self, content: Content | None) -> Writing:
        """None removes the file. Writes happen in order, awaited or not, and give their failure."""
        work = self._writer.submit(self._attempt, content)
        return asyncio.shield(asyncio.wrap_future(work))

    def write(self, content: Content | None) -> None:
        """As `save`, but blocks and raises."""
        self._refuse_newer()
        if content is None:
            atomic.remove(self.path)
        else:
            text = json.dumps(content.model_dump(), ensure_ascii=False, separators=(",", ":"))
            atomic.write(self.path, encodable(text).encode())

    def _attempt(self, content: Content | None) -> OSError | None:
        try:
            self.write(content)
        except OSError as error:
            return error
        return None

    def _refuse_newer(self) -> None:
        self._may_be_newer = self._may_be_newer and self._is_newer()
        if self._may_be_newer:
            raise OSError(errno.EEXIST, "it comes from a newer voiced", str(self.path))

    def _is_newer(self) -> bool:
        with suppress(OSError, ValueError):
            return _Header.model_validate_json(self.path.read_bytes()).version > VERSION
        return False


class RetryingStateFile[Content: BaseModel](StateFile[Content]):
    """Tries the latest save again until it succeeds, as when a full disk is freed. Close it."""

    def __init__(self, folder: Callable[[], Path], name: str, model: type[Content]) -> None:
        super().__init__(folder, name, model)
        self._latest: tuple[Content | None, Writing] | None = None
        self._retry: asyncio.TimerHandle | None = None
        self._failing = False
        self._closed = False

    def save(self, content: Content | None) -> Writing:
        if self._retry:
            self._retry.cancel()
        writing = super().save(content)
        writing.add_done_callback(self._check)
        self._latest = (content, writing)
        return asyncio.shield(writing)

    async def aclose(self) -> None:
        """Waits for the latest save, and gives it one more try if it failed."""
        self._closed = True
        if self._retry:
            self._retry.cancel()
        if self._latest:
            content, writing = self._latest
            if await asyncio.shield(writing):
                await self.save(content)

    def _check(self, writing: Writing) -> None:
        if not self._latest or writing is not self._latest[1]:
            return
        content, _ = self._latest
        error = writing.result()
        if error and not self._failing:
            log.warning("%s is out of date until it can be written: %s", self._name, error)
        self._failing = bool(error)
        if error and not self._closed:
            self._retry = asyncio.get_running_loop().call_later(RETRY_S, self.save, content)
