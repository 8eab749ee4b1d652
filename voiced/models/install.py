"""Installs a model in the cache: downloads it, converts it if need be, and moves it into place."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from fnmatch import fnmatch
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType

from filelock import FileLock, Timeout

from voiced import paths
from voiced.errors import VoicedError
from voiced.models import cache, derived, progress
from voiced.models.cache import CachedModel
from voiced.models.catalogue import Role
from voiced.models.hub import HubFile, HubRepository, RefusedError

_WHISPER_FILES = ("config.json", "tokenizer.json", "preprocessor_config.json")
_READY_WHISPER = (*_WHISPER_FILES, "model.bin", "vocabulary.*")
_WEIGHTS = ("model.safetensors", "model-*-of-*.safetensors")
_OLDER_TOKENIZER = ("vocab.json", "merges.txt", "added_tokens.json")
_ORIGINALS = {
    "whisper": (*_WEIGHTS, *_WHISPER_FILES, *_OLDER_TOKENIZER, "generation_config.json"),
    "chat": (*_WEIGHTS, "config.json", "tokenizer.json", "tokenizer_config.json", "*.jinja"),
}
# Where a repository offers several, the first of these is a good trade of speed and quality.
_GGUF_CHOICES = ("*q4_k_m.gguf", "*q4_0.gguf", "*q8_0.gguf", "*.gguf")


def install(role: Role, name: str) -> Path:
    """Installs the best source that the hub will give, and returns the path to load.

    Only a refusal moves on to the next source: a bad connection must not cost the best one.
    """
    refusals: list[str] = []
    for model in cache.candidates(role, name):
        try:
            with _locked(model):
                path = model.load_path() or _fetch(model)
        except RefusedError as refusal:
            refusals.append(f"{model.source} ({refusal})")
            continue
        if refusals:
            progress.report(f"passed over {', '.join(refusals)}; using {model.source}")
        return path
    raise VoicedError(
        f"Could not get the {role} model from {' or '.join(refusals)}; "
        "check the name, and set HF_TOKEN if the repository is private."
    )


def remove(model: CachedModel) -> None:
    """Deletes the stored copy, any unfinished download and what was made from the model.

    A user's own files are never deleted.
    """
    with _locked(model, "remove"):
        for files in {*model.derived_files(), *derived.orphans()}:
            files.remove()
        if model.role == "chat":  # a snapshot's name does not tell which model made it
            for snapshot in paths.snapshots_dir().glob("*.kv"):
                snapshot.unlink(missing_ok=True)
        for folder in filter(Path.exists, (model.folder, model.staging_folder)):
            shutil.rmtree(folder)


def remove_damaged(model: CachedModel) -> None:
    """Deletes a damaged copy, or else only the damaged files that were made from it."""
    if model.folder.exists() and model.damaged_files():
        remove(model)
    for files in model.derived_files():
        if files.damaged_files():
            with _locked(model):
                files.remove()


@contextmanager
def _locked(model: CachedModel, action: str = "store") -> Iterator[None]:
    """Holds the entry's file lock, and turns a disk error into a VoicedError."""
    try:
        model.lock_file.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(model.lock_file)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            progress.report(f"waiting for another download of {model.source}")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()
    except OSError as error:
        # numpy reports a short write with no error number.
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, None)
        raise VoicedError(
            f"Could not {action} {model.source} in {paths.cache_dir()} ({error}); "
            f"{'free some space' if full else 'check the permissions'} or set XDG_CACHE_HOME."
        ) from error


def _fetch(model: CachedModel) -> Path:
    downloaded = model.staging_folder / "downloaded"
    converted = model.staging_folder / "converted"
    try:
        if model.source.is_local:
            downloaded = Path(model.source.location)
            entry = None
        else:
            entry = _download(model, downloaded)
        if entry is None:
            target = converted / Path(model.source.location).name
            path = model.commit(target, _convert(model, downloaded, target))
        else:
            path = model.commit(downloaded, entry)
    finally:
        shutil.rmtree(converted, ignore_errors=True)
    shutil.rmtree(model.staging_folder)
    return path


def _download(model: CachedModel, downloaded: Path) -> str | None:
    """Downloads the files, and returns the name to load, or None if they need converting."""
    with closing(HubRepository(model.source.location)) as repository:
        files, entry = _choose(model, repository.files(model.source.file.rpartition("/")[0]))
        if model.role in ("embedding", "tts"):  # its tokenizer lies at the top of the repository
            files += _matching(repository.files(""), "tokenizer.json")
        progress.report(f"downloading {model.source} ({sum(f.size for f in files) / 1e6:.0f} MB)")
        _make_empty(downloaded)
        weights = _matching(files, *_WEIGHTS)
        _download_files(repository, [file for file in files if file not in weights], downloaded)
        if weights:
            with _converter(model) as converter:
                converter.check(downloaded)  # before gigabytes arrive for nothing
            _download_files(repository, weights, downloaded)
    return entry


def _download_files(repository: HubRepository, files: list[HubFile], downloaded: Path) -> None:
    for file in files:
        # A link, so that the download outlives a failure of any later step.
        (downloaded / file.name).hardlink_to(repository.download(file, downloaded.parent))


def _matching(files: list[HubFile], *patterns: str) -> list[HubFile]:
    return [file for file in files if any(fnmatch(file.name.lower(), p) for p in patterns)]


def _choose(model: CachedModel, files: list[HubFile]) -> tuple[list[HubFile], str | None]:
    """The files to download, and the name to load unless they need converting."""
    matching = partial(_matching, files)
    if wanted := model.source.file:
        is_piper = model.role == "voice" and not model.source.base
        names = [wanted, f"{wanted}.json"] if is_piper else [wanted]
        if len(chosen := [file for file in files if file.path in names]) < len(names):
            raise RefusedError("it has no such file")
        return chosen, Path(wanted).name
    if model.role == "whisper" and len(matching("model.bin", "tokenizer.json")) == 2:
        return matching(*_READY_WHISPER), "."
    if model.role == "chat":
        unusable = matching("mmproj*", "*-of-*.gguf")
        for pattern in _GGUF_CHOICES:
            if choices := [file for file in matching(pattern) if file not in unusable]:
                return choices[:1], choices[0].name
    if model.role in _ORIGINALS and matching(*_WEIGHTS):
        return matching(*_ORIGINALS[model.role]), None
    raise RefusedError("it holds no model in a format that voiced reads")


def _convert(model: CachedModel, original: Path, target: Path) -> str:
    progress.report(f"converting {model.source}, which is needed only once")
    _make_empty(target)
    with _converter(model) as converter:
        converter.check(original)
        return str(converter.convert(original, target))


@contextmanager
def _converter(model: CachedModel) -> Iterator[ModuleType]:
    """Yields the role's converter module, and turns its errors into a VoicedError."""
    try:
        yield import_module(f"voiced.models.convert_{model.role}")
    except Exception as error:  # the tokenizers library raises nothing narrower
        if isinstance(error, OSError | VoicedError) and not isinstance(error, FileNotFoundError):
            raise
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        ready = "CTranslate2" if model.role == "whisper" else "GGUF"
        raise VoicedError(
            f"Could not convert {model.source} ({cause}); use a {ready} version of this model."
        ) from error


def _make_empty(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
