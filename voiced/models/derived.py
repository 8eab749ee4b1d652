"""Files that are made from a model and kept beside the cache, such as a split Piper voice."""

import hashlib
import json
import logging
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from voiced import paths

log = logging.getLogger(__name__)

_RECORD = "record.json"
_BLOCK = 1 << 20


@dataclass(frozen=True)
class DerivedFiles:
    """A folder with a record of the model file it was made from, and of its files' checksums."""

    folder: Path

    def source(self) -> Path | None:
        """None if the record is missing or damaged."""
        record = self._record()
        return record[0] if record else None

    def damaged_files(self) -> list[Path]:
        """Quick enough for every start. ONNX Runtime would load damaged weights as they are."""
        if not (record := self._record()):
            return [self.folder / _RECORD]
        files = {self.folder / name: checksum for name, checksum in record[1].items()}
        return [file for file, checksum in files.items() if _crc32(file) != checksum]

    def ensure(self, source: Path, make: Callable[[Path], None]) -> None:
        """Has `make` write the files into a folder, unless they are there and undamaged."""
        if not self.damaged_files():
            return
        if self.source():
            log.warning("The files made from %s are damaged, and are made again", source.name)
        with self.rebuilding(source) as scratch:
            make(scratch)

    @contextmanager
    def rebuilding(self, source: Path) -> Iterator[Path]:
        """Yields a folder to write the files to. They replace all that were made from `source`."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder) as name:
            scratch = Path(name)
            yield scratch
            checksums = {file.name: _crc32(file) for file in scratch.iterdir()}
            record = {"source": str(source.resolve()), "crc32": checksums}
            (scratch / _RECORD).write_text(json.dumps(record))
            for finished in (*checksums, _RECORD):
                (scratch / finished).replace(self.folder / finished)
        for older in made_from(source):
            if older != self:
                shutil.rmtree(older.folder, ignore_errors=True)

    def remove(self) -> None:
        shutil.rmtree(self.folder)

    def _record(self) -> tuple[Path, dict[str, int]] | None:
        try:
            record = json.loads((self.folder / _RECORD).read_bytes())
            return (Path(record["source"]), dict(record["crc32"])) if record["crc32"] else None
        except OSError, ValueError, TypeError, KeyError:
            return None


def for_model(file: Path, *versions: object) -> DerivedFiles:
    """The place for what is made from `file`. It changes with that, and with any of `versions`."""
    stat = file.stat()
    identity = (file.resolve(), stat.st_size, stat.st_mtime_ns, *versions)
    return DerivedFiles(_root() / hashlib.sha256(repr(identity).encode()).hexdigest()[:16])


def made_from(model: Path) -> list[DerivedFiles]:
    """What was made from this file, or from a file in this folder."""
    model = model.resolve()
    return [each for each in _all() if (source := each.source()) and source.is_relative_to(model)]


def orphans() -> list[DerivedFiles]:
    """What will never be loaded again, because its model is gone or is not recorded."""
    return [each for each in _all() if not ((source := each.source()) and source.exists())]


def _all() -> list[DerivedFiles]:
    return [DerivedFiles(folder) for folder in sorted(_root().glob("*/"))]


def _root() -> Path:
    return paths.cache_dir() / "split-voices"  # users have files there, so the name stays


def _crc32(file: Path) -> int | None:
    checksum = 0
    try:
        with file.open("rb") as stream:
            while block := stream.read(_BLOCK):
                checksum = zlib.crc32(block, checksum)
    except OSError:
        return None
    return checksum
