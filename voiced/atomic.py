"""Writes a small file whole or not at all."""

import os
import tempfile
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
