"""The embedded server's KV cache snapshots on disk, with checksums and a size limit."""

import hashlib
import os
import zlib
from contextlib import suppress
from pathlib import Path

from voiced.llm.providers.backend import Prompt

_BLOCK = 1 << 20


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def prefix_key(prefix: Prompt) -> str:
    """A digest of the system message. A snapshot from one slot can be restored into any."""
    return digest(prefix[0].content, prefix[0].tools)


class Snapshots:
    """A file is named KEY-CHECKSUM.kv, since the server would not notice damage in it."""

    def __init__(self, folder: Path, limit_bytes: int) -> None:
        self.folder = folder
        self.draft = folder / f"{os.getpid()}-{id(self)}.part"
        self._limit_bytes = limit_bytes

    def find(self, key: str) -> str | None:
        """The name of the snapshot for `key`. A damaged one is deleted."""
        for file in self.folder.glob(f"{key}-*.kv"):
            with suppress(OSError):
                if file.name == _name(key, file):
                    file.touch()
                    return file.name
                file.unlink()
        return None

    def keep_draft(self, key: str) -> None:
        """Make the draft the snapshot for `key`, and drop the least recently used."""
        for old in self.folder.glob(f"{key}-*.kv"):
            old.unlink()
        if self.draft.stat().st_size <= self._limit_bytes:
            self.draft.replace(self.folder / _name(key, self.draft))
        self.draft.unlink(missing_ok=True)
        total = 0
        for file in sorted(self.folder.iterdir(), key=lambda file: -file.stat().st_mtime_ns):
            total += file.stat().st_size
            if total > self._limit_bytes:
                file.unlink()


def _name(key: str, file: Path) -> str:
    checksum = 0
    with file.open("rb") as stream:
        while block := stream.read(_BLOCK):
            checksum = zlib.crc32(block, checksum)
    return f"{key}-{checksum:08x}.kv"
