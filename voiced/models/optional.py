"""Loads a model that voiced can do without, and never waits for its download."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from voiced import models
from voiced.errors import VoicedError

THREAD_NAME = "optional model"

log = logging.getLogger(__name__)


def load_optional(role: models.Role, name: str, load: Callable[[Path], None]) -> None:
    """Calls `load` now if the model is stored, and otherwise from a thread once it is.

    If it cannot be had or loaded, the log says so.
    """

    def obtain_and_load() -> None:
        try:
            load(models.obtain(role, name))
        except VoicedError as error:
            log.warning("%s %s", models.WITHOUT[role], error)

    with suppress(VoicedError):  # a bad name, which `obtain` reports
        if not models.is_stored(role, name):
            # An exit does not wait for it either; the next start resumes the download.
            threading.Thread(target=obtain_and_load, name=THREAD_NAME, daemon=True).start()
            return
    obtain_and_load()
