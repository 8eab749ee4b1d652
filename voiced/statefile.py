"""A small JSON file that is its owner's alone, and is never left half written."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import BaseModel

from voiced import atomic, paths

log = logging.getLogger(__name__)

Content = TypeVar("Content", bound=BaseModel)


class StateFile(Generic[Content]):
    """Give the model a `version: Literal[1]`, so that another format counts as damaged."""

    def __init__(self, folder: Callable[[], Path], name: str, model: type[Content]) -> None:
        self._folder, self._name, self._model = folder, name, model
        self._writer = ThreadPoolExecutor(1, name)

    def load(self) -> Content | None:
        """None if there is no file, or a damaged one, which is set aside."""
        try:
            return self._model.model_validate_json((self._folder() / self._name).read_bytes())
        except FileNotFoundError:
            pass
        except (OSError, ValueError):
            log.warning("%s is unreadable; setting it aside.", self._name)
            with suppress(OSError):
                paths.set_aside(self._folder() / self._name)
        return None

    def save(self, content: Content | None) -> asyncio.Future[OSError | None]:
        """None removes the file. Writes happen in order, awaited or not, and give their failure."""
        return asyncio.shield(asyncio.wrap_future(self._writer.submit(self._write, content)))

    def _write(self, content: Content | None) -> OSError | None:
        try:
            file = self._folder() / self._name
            if content is None:
                file.unlink(missing_ok=True)
            else:
                atomic.write(file, content.model_dump_json().encode())
        except OSError as error:
            return error
        return None
