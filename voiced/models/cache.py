"""The model cache: one folder for each source, with a manifest of its files."""

import hashlib
import json
import os
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from voiced import paths
from voiced.errors import UsageError
from voiced.models import catalogue, derived
from voiced.models.catalogue import ModelSource, Role

MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Manifest:
    """The contents of a stored model's manifest.json."""

    location: str
    file: str
    entry: str
    """What to load, relative to the model's folder."""
    sizes: dict[str, int]
    sha256: dict[str, str]
    original: str
    """The modification times of a local source's weights when it was converted."""

    def is_plausible(self) -> bool:
        """Whether it covers the model itself. One that lists no files would find no damage."""
        weights = "model.bin" if self.entry == "." else self.entry
        return (
            all(isinstance(text, str) for text in (self.location, self.file, self.entry))
            and isinstance(self.sizes, dict)
            and isinstance(self.sha256, dict)
            and self.sizes.keys() == self.sha256.keys()
            and weights in self.sizes
        )


@dataclass(frozen=True)
class CachedModel:
    """One source's entry in the model cache, whether or not it has been stored yet."""

    role: Role
    source: ModelSource

    @property
    def folder(self) -> Path:
        return _root(self.role) / self.source.key

    @property
    def staging_folder(self) -> Path:
        """Holds downloads and conversions until they are complete."""
        return self.folder.with_name(f"{self.source.key}.partial")

    @property
    def lock_file(self) -> Path:
        return self.folder.with_name(f"{self.source.key}.lock")

    def manifest(self) -> Manifest | None:
        return _read_manifest(self.folder)

    def load_path(self) -> Path | None:
        """The path to load, or None if a file is missing or has the wrong size.

        Checksums would take too long at every start.
        """
        manifest = self.manifest()
        if manifest is None or manifest.original != self._source_version():
            return None
        complete = all(_size(self.folder / name) == size for name, size in manifest.sizes.items())
        return self.folder / manifest.entry if complete else None

    def megabytes(self) -> int:
        return round(sum(file.stat().st_size for file in self.folder.iterdir()) / 1e6)

    def damaged_files(self) -> list[str]:
        if (manifest := self.manifest()) is None:
            return [MANIFEST]
        return [
            name
            for name, checksum in manifest.sha256.items()
            if _size(self.folder / name) is None or _sha256(self.folder / name) != checksum
        ]

    def derived_files(self) -> list[derived.DerivedFiles]:
        """What was made from the stored copy, or from a user's own voice."""
        own = derived.made_from(Path(self.source.location)) if self.source.is_local else []
        return derived.made_from(self.folder) + (own if self.role == "voice" else [])

    def commit(self, finished: Path, entry: str) -> Path:
        """Moves a finished folder into the cache atomically, and returns the path to load."""
        files = sorted(finished.iterdir())
        manifest = Manifest(
            self.source.location,
            self.source.file,
            entry,
            {file.name: file.stat().st_size for file in files},
            {file.name: _sha256(file) for file in files},
            self._source_version(),
        )
        (finished / MANIFEST).write_text(json.dumps(asdict(manifest)))
        for file in finished.iterdir():
            with file.open("rb") as stream:
                os.fsync(stream)
        shutil.rmtree(self.folder, ignore_errors=True)
        finished.rename(self.folder)
        return self.folder / entry

    def _source_version(self) -> str:
        if not self.source.is_local:
            return ""
        files = sorted(Path(self.source.location).glob("*.safetensors"))
        return " ".join(str(file.stat().st_mtime_ns) for file in files if file.exists())


def candidates(role: Role, name: str) -> list[CachedModel]:
    """The entry for each of the name's sources, best first."""
    return [CachedModel(role, source) for source in catalogue.sources(role, name)]


def stored(role: Role) -> list[CachedModel]:
    """Every entry of this role whose source is known, from its manifest or the catalogue."""
    return [CachedModel(role, source) for source in _sources_by_folder(role).values() if source]


def unidentified(role: Role) -> list[Path]:
    """The folders whose manifest is too damaged to tell which model they hold."""
    return [folder for folder, source in _sources_by_folder(role).items() if not source]


def _sources_by_folder(role: Role) -> dict[Path, ModelSource | None]:
    known = {source.key: source for each in catalogue.entries(role).values() for source in each}
    folders = [folder for folder in sorted(_root(role).glob("*/")) if folder.suffix != ".partial"]
    for manifest in filter(None, map(_read_manifest, folders)):
        source = ModelSource(manifest.location, manifest.file)
        known.setdefault(source.key, source)
    return {folder: known.get(folder.name) for folder in folders}


def find(role: Role, name: str) -> Path | None:
    """The path to load for the best of the name's sources that is ready, if any is."""
    for model in candidates(role, name):
        if model.source.is_local and _needs_no_conversion(role, Path(model.source.location)):
            return Path(model.source.location)
        if path := model.load_path():
            return path
    return None


def _needs_no_conversion(role: Role, path: Path) -> bool:
    """False for a folder of safetensors, which must be converted first."""
    if role == "voice":
        if not (path.is_file() and Path(f"{path}.json").is_file()):
            raise UsageError(f"{path} is no Piper voice; name an .onnx file with its .onnx.json.")
        return True
    if role in ("tts", "turn", "embedding"):
        if not path.is_file():
            raise UsageError(f"{path} is no {role} model; name an .onnx file.")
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
        manifest = Manifest(**json.loads((folder / MANIFEST).read_bytes()))
    except OSError, ValueError, TypeError:
        return None
    return manifest if manifest.is_plausible() else None


def _size(file: Path) -> int | None:
    return file.stat().st_size if file.is_file() else None


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
