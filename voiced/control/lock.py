"""Makes sure that a user has only one daemon."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from voiced.control import address
from voiced.errors import VoicedError


@contextmanager
def single_instance() -> Iterator[None]:
    """Be this user's only daemon. The kernel frees the lock however the process ends."""
    with _open_lock() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise VoicedError(
                "A daemon is already running; end it first (`systemctl --user stop voiced` "
                "if it is the service)."
            ) from None
        yield


def _open_lock() -> TextIO:
    folder = Path(address.folder())
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.close(address.open_folder())
        return (folder / "lock").open("w")
    except OSError as error:
        raise VoicedError(
            f"Cannot use {folder} ({error.strerror}); set XDG_RUNTIME_DIR to a folder of yours."
        ) from None
