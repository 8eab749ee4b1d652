"""The models on this machine: one folder for each source, with a manifest of its files."""

import hashlib
import json
import os
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from voiced import paths
from voiced.errors import UsageError
from voiced.models import catalogue
from voiced.models.catalogue import Role, Source

_MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Manifest:
    location: str
    file: str
    entry: str
    """What to load, relative to the model's folder."""
    sizes: dict[str, int]
    sha256: dict[str, str]
    original: str
    """The state of a local source when it was converted."""


@dataclass(frozen=True)
class Slot:
    """The place of one source's model, filled or not."""

    role: Role
    source: Source

    @property
    def folder(self) -> Path:
        return _root(self.role) / self.source.key

    @property
    def workshop(self) -> Path:
        """Holds downloads and conversions until they are whole."""
        return self.folder.with_name(f"{self.source.key}.partial")

    @property
    def lock_file(self) -> Path:
        return self.folder.with_name(f"{self.source.key}.lock")

    def manifest(self) -> Manifest | None:
        return _read_manifest(self.folder)

    def entry(self) -> Path | None:
        """What to load, if all is there. Checksums take too long for every start; sizes don't."""
        manifest = self.manifest()
        if manifest is None or manifest.original != self._original():
            return None
        whole = all(_size(self.folder / name) == size for name, size in manifest.sizes.items())
        return self.folder / manifest.entry if whole else None

    def megabytes(self) -> int:
        return round(sum(file.stat().st_size for file in self.folder.iterdir()) / 1e6)

    def damaged_files(self) -> list[str]:
        if (manifest := self.manifest()) is None:
            return [_MANIFEST]
        return [
            name
            for name, checksum in manifest.sha256.items()
            if _size(self.folder / name) is None or _sha256(self.folder / name) != checksum
        ]

    def fill(self, finished: Path, entry: str) -> Path:
        """Move a finished folder into place, in one step that a power cut cannot split."""
        files = sorted(finished.iterdir())
        manifest = Manifest(
            self.source.location,
            self.source.file,
            entry,
            {file.name: file.stat().st_size for file in files},
            {file.name: _sha256(file) for file in files},
            self._original(),
        )
        (finished / _MANIFEST).write_text(json.dumps(asdict(manifest)))
        for file in finished.iterdir():
            with file.open("rb") as stream:
                os.fsync(stream)
        shutil.rmtree(self.folder, ignore_errors=True)
        finished.rename(self.folder)
        return self.folder / entry

    def _original(self) -> str:
        if not self.source.is_local:
            return ""
        files = sorted(Path(self.source.location).glob("*.safetensors"))
        return " ".join(str(file.stat().st_mtime_ns) for file in files if file.exists())


def slots(role: Role, name: str) -> list[Slot]:
    return [Slot(role, source) for source in catalogue.sources(role, name)]


def filled_slots(role: Role) -> list[Slot]:
    manifests = map(_read_manifest, sorted(_root(role).glob("*/")))
    return [Slot(role, Source(found.location, found.file)) for found in manifests if found]


def find(role: Role, name: str) -> Path | None:
    """The best of the name's sources that is ready to load."""
    for slot in slots(role, name):
        if slot.source.is_local and _loads_as_it_is(role, Path(slot.source.location)):
            return Path(slot.source.location)
        if entry := slot.entry():
            return entry
    return None


def _loads_as_it_is(role: Role, path: Path) -> bool:
    """False for a folder of safetensors, which must be converted first."""
    if role == "voice":
        if not (path.is_file() and Path(f"{path}.json").is_file()):
            raise UsageError(f"{path} is no Piper voice; name an .onnx file with its .onnx.json.")
        return True
    if role == "whisper" and (path / "model.bin").is_file():
        # Without it, faster-whisper would ask the hub for one at every start.
        if not (path / "tokenizer.json").is_file():
            raise UsageError(f"{path} lacks tokenizer.json; copy it from the original model.")
        return True
    if role == "chat" and path.is_file():
        return True
    if not any(path.glob("*.safetensors")):
        wanted = "a folder with model.bin" if role == "whisper" else "a .gguf file"
        raise UsageError(f"{path} is no {role} model; name {wanted}, or a folder of safetensors.")
    return False


def _root(role: Role) -> Path:
    return paths.cache_dir() / "models" / role


def _read_manifest(folder: Path) -> Manifest | None:
    try:
        return Manifest(**json.loads((folder / _MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def _size(file: Path) -> int | None:
    return file.stat().st_size if file.is_file() else None


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
