"""Writes a small file whole or not at all, and removes it with what is left of it."""

import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path


def write(file: Path, data: bytes, *, keep_mode: bool = False) -> None:
    """A link stays a link. The file is its owner's alone, unless it has a mode to keep."""
    target = file.resolve()
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(".part", target.name, target.parent)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream)
        if keep_mode and target.exists():
            Path(draft).chmod(target.stat().st_mode)
        Path(draft).replace(target)
    finally:
        Path(draft).unlink(missing_ok=True)


def remove(file: Path) -> None:
    """Remove what `write` wrote, behind a link too, and the drafts of writes that were killed."""
    with suppress(FileNotFoundError, NotADirectoryError):
        if stat.S_ISREG(file.stat().st_mode):
            file.resolve().unlink()
    for draft in drafts(file):
        draft.unlink(missing_ok=True)


def drafts(file: Path) -> list[Path]:
    return [each for each in namesakes(file.resolve()) if each.suffix == ".part"]


def namesakes(file: Path) -> list[Path]:
    """The files whose names start with this one's. Unlike a glob, fails on an unreadable folder."""
    try:
        return [each for each in file.parent.iterdir() if each.name.startswith(file.name)]
    except FileNotFoundError, NotADirectoryError:
        return []
