"""The folder of Markdown files. Whatever leaves a file is first put into its trash folder."""

import errno
import fcntl
import os
import re
import stat
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from voiced import atomic
from voiced.skills.lists.markdown import Document

NOTES = "notes"
MEMORY = "memory"
MAX_BYTES = 1_000_000
NAME = re.compile(r"[^\W_][\w' -]{0,39}")  # of a new list


class EditedError(Exception):
    """The file is no longer as the change left it."""


@dataclass(frozen=True)
class Change:
    name: str
    before: bytes | None  # None if there was no file
    after: bytes | None
    in_trash: Path | None


class Folder:
    """Every method blocks, and reads the files afresh."""

    def __init__(self, path: Path, clock: Callable[[], float]) -> None:
        self._path = path
        self._clock = clock

    def list_names(self) -> list[str]:
        try:
            files = [file for file in self._path.iterdir() if file.suffix == ".md"]
        except FileNotFoundError:
            return []
        names = (file.stem for file in files if file.is_file() and not file.name.startswith("."))
        return sorted(name for name in names if name.casefold() not in (NOTES, MEMORY))

    def read(self, name: str) -> Document:
        """An empty one if there is no such file."""
        return Document(self._content(name) or b"")

    def write(self, name: str, document: Document) -> Change:
        before, after = self._content(name), bytes(document)
        if len(after) > MAX_BYTES:
            raise OSError(errno.EFBIG, os.strerror(errno.EFBIG))
        self._path.mkdir(mode=0o700, parents=True, exist_ok=True)
        in_trash = self._trash_lost_lines(name, before, after)
        try:
            self._store(name, after)
        except OSError:
            if in_trash:
                in_trash.unlink()
            raise
        return Change(name, before, after, in_trash)

    def delete(self, name: str) -> Change:
        return Change(name, self._content(name), None, self._file(name).rename(self._trash(name)))

    def revert(self, change: Change, *, keep_added: bool) -> None:
        """With `keep_added`, what the change added goes into the trash."""
        if self._content(change.name) != change.after:
            raise EditedError
        if change.after is None and change.in_trash:
            change.in_trash.rename(self._file(change.name))
            return
        if keep_added:
            self._trash_lost_lines(change.name, change.after, change.before)
        self._store(change.name, change.before)
        if change.in_trash:
            change.in_trash.unlink(missing_ok=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps another voiced out, where the folder exists and its file system has locks."""
        with ExitStack() as stack:
            with suppress(OSError):
                descriptor = os.open(self._path, os.O_RDONLY | os.O_DIRECTORY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield

    def _file(self, name: str) -> Path:
        if "/" in name:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
        return self._path / f"{name}.md"

    def _content(self, name: str) -> bytes | None:
        try:
            status = self._file(name).stat()
        except FileNotFoundError:
            return None
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "Not a regular file")
        if status.st_size > MAX_BYTES:
            raise OSError(errno.EFBIG, os.strerror(errno.EFBIG))
        return self._file(name).read_bytes()

    def _store(self, name: str, content: bytes | None) -> None:
        file = self._file(name)
        if content is None:
            file.unlink()
        elif file.exists() and not file.stat().st_mode & stat.S_IWUSR:  # a rename would not mind
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        else:
            atomic.write(file, content, keep_mode=True)

    def _trash_lost_lines(self, name: str, old: bytes | None, new: bytes | None) -> Path | None:
        before, after = (
            Counter(line.rstrip() for line in Document(data or b"").lines) for data in (old, new)
        )
        if not (lost := list((before - after).elements())):
            return None
        file = self._trash(name)
        atomic.write(file, "".join(f"{line}\n" for line in lost).encode())
        return file

    def _trash(self, name: str) -> Path:
        """A path in the trash that nothing has."""
        folder = self._path / "trash"
        folder.mkdir(mode=0o700, exist_ok=True)
        stem = f"{name} {datetime.fromtimestamp(self._clock()):%Y-%m-%d %H.%M.%S}"
        files = (folder / (f"{stem} ({n}).md" if n > 1 else f"{stem}.md") for n in count(1))
        return next(file for file in files if not os.path.lexists(file))
