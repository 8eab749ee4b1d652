"""Who may use the state folder, and whether the microphone is muted. Quick to import."""

import fcntl
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from voiced import paths
from voiced.errors import VoicedError

HISTORY = "history.json"
LOCK_PATIENCE_S = 2.0  # a command that runs while no daemon does holds the lock for a moment


class StateInUseError(VoicedError):
    def __init__(self) -> None:
        super().__init__(
            f"Another voiced keeps its conversation and timers in {paths.state_dir()}; "
            "end that one, or set XDG_STATE_HOME to another folder."
        )


class StateLock:
    """The sole right to the stored conversation and timers, while entered. It can be nested.

    The folder itself is locked, which works on a full or read-only disk too. The kernel frees the
    lock however the process ends.
    """

    def __init__(self, patience_s: float = LOCK_PATIENCE_S) -> None:
        self._patience_s = patience_s
        self._depth = 0
        self._descriptor: int | None = None

    @property
    def is_held(self) -> bool:
        return self._depth > 0

    def __enter__(self) -> Self:
        if not self._depth:
            with suppress(OSError):  # with no folder there is nothing to overwrite
                self._descriptor = self._acquire()
        self._depth += 1
        return self

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
        if not self._depth and self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def _acquire(self) -> int:
        descriptor = os.open(paths.state_dir(), os.O_RDONLY | os.O_DIRECTORY)
        deadline = time.monotonic() + self._patience_s
        try:
            while True:
                with suppress(BlockingIOError):
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    return descriptor
                if time.monotonic() >= deadline:
                    raise StateInUseError
                time.sleep(0.02)
        except BaseException:
            os.close(descriptor)
            raise


def is_muted() -> bool:
    """Only the file's presence counts, so that no damage to it can open the microphone."""
    try:
        _mute_file().lstat()
    except FileNotFoundError, NotADirectoryError:
        return False
    except OSError:
        return True
    return True


def store_muted(muted: bool) -> None:
    file = _mute_file()
    try:
        if muted:
            _create(file)
        elif is_muted():
            file.unlink()
    except OSError as error:
        if muted:
            effect = "The mute will not outlast a restart"
        else:
            effect = "The microphone will be muted again after a restart"
        raise VoicedError(
            f"{effect}, because {file} cannot be changed ({error.strerror}); "
            "check its folder's permissions and space, and try again."
        ) from None


def _mute_file() -> Path:
    return paths.state_dir() / "muted"


def _create(file: Path) -> None:
    """The file is empty, so even a full disk seldom refuses it."""
    if not os.path.lexists(file):
        file.touch(0o600)
        with file.open("rb") as stream:
            os.fsync(stream)
