"""Takes a model from its source to the shelf: download, convert if need be, move into place."""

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
from safetensors import SafetensorError

from voiced import paths
from voiced.errors import VoicedError
from voiced.models import progress, shelf
from voiced.models.catalogue import Role
from voiced.models.hub import HubFile, RefusedError, Repository
from voiced.models.shelf import Slot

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
    """Only a refusal moves on to the next source: a bad connection must not cost the best one."""
    refusals: list[str] = []
    for slot in shelf.slots(role, name):
        try:
            with _locked(slot):
                entry = slot.entry() or _fill(slot)
        except RefusedError as refusal:
            refusals.append(f"{slot.source} ({refusal})")
            continue
        if refusals:
            progress.say(f"passed over {', '.join(refusals)}; using {slot.source}")
        return entry
    raise VoicedError(
        f"Could not get the {role} model from {' or '.join(refusals)}; "
        "check the name, and set HF_TOKEN if the repository is private."
    )


def remove(slot: Slot) -> None:
    """Delete the stored copy and any unfinished download, but never a user's own files."""
    with _locked(slot):
        for folder in filter(Path.exists, (slot.folder, slot.workshop)):
            shutil.rmtree(folder)


@contextmanager
def _locked(slot: Slot) -> Iterator[None]:
    """The sole right to change a slot, with the disk's failures put into words."""
    try:
        slot.lock_file.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(slot.lock_file)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            progress.say(f"waiting for another download of {slot.source}")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()
    except OSError as error:
        # numpy reports a short write with no error number.
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, None)
        raise VoicedError(
            f"Could not store {slot.source} in {paths.cache_dir()} ({error}); "
            f"{'free some space' if full else 'check the permissions'} or set XDG_CACHE_HOME."
        ) from error


def _fill(slot: Slot) -> Path:
    gathered, converted = slot.workshop / "gathered", slot.workshop / "converted"
    try:
        if slot.source.is_local:
            gathered, entry = Path(slot.source.location), None
        else:
            entry = _download(slot, gathered)
        if entry is None:
            target = converted / Path(slot.source.location).name
            path = slot.fill(target, _convert(slot, gathered, target))
        else:
            path = slot.fill(gathered, entry)
    finally:
        shutil.rmtree(converted, ignore_errors=True)
    shutil.rmtree(slot.workshop)
    return path


def _download(slot: Slot, gathered: Path) -> str | None:
    """Gather the source's files. Gives what to load among them, or None if they need converting."""
    with closing(Repository(slot.source.location)) as repository:
        files, entry = _choose(slot, repository.files(slot.source.file.rpartition("/")[0]))
        progress.say(f"downloading {slot.source} ({sum(f.size for f in files) / 1e6:.0f} MB)")
        _empty(gathered)
        weights = _matching(files, *_WEIGHTS)
        _gather(repository, [file for file in files if file not in weights], gathered)
        if weights:
            with _converter(slot) as converter:
                converter.check(gathered)  # before gigabytes arrive for nothing
            _gather(repository, weights, gathered)
    return entry


def _gather(repository: Repository, files: list[HubFile], gathered: Path) -> None:
    for file in files:
        # A link, so that the download outlives a failure of any later step.
        (gathered / file.name).hardlink_to(repository.download(file, gathered.parent))


def _matching(files: list[HubFile], *patterns: str) -> list[HubFile]:
    return [file for file in files if any(fnmatch(file.name.lower(), p) for p in patterns)]


def _choose(slot: Slot, files: list[HubFile]) -> tuple[list[HubFile], str | None]:
    matching = partial(_matching, files)
    if wanted := slot.source.file:
        names = [wanted, f"{wanted}.json"] if slot.role == "voice" else [wanted]
        if len(chosen := [file for file in files if file.path in names]) < len(names):
            raise RefusedError("it has no such file")
        return chosen, Path(wanted).name
    if slot.role == "whisper" and len(matching("model.bin", "tokenizer.json")) == 2:
        return matching(*_READY_WHISPER), "."
    if slot.role == "chat":
        unusable = matching("mmproj*", "*-of-*.gguf")
        for pattern in _GGUF_CHOICES:
            if choices := [file for file in matching(pattern) if file not in unusable]:
                return choices[:1], choices[0].name
    if slot.role in _ORIGINALS and matching(*_WEIGHTS):
        return matching(*_ORIGINALS[slot.role]), None
    raise RefusedError("it holds no model in a format that voiced reads")


def _convert(slot: Slot, original: Path, target: Path) -> str:
    progress.say(f"converting {slot.source}, which is needed only once")
    _empty(target)
    with _converter(slot) as converter:
        converter.check(original)
        return str(converter.convert(original, target))


@contextmanager
def _converter(slot: Slot) -> Iterator[ModuleType]:
    """The role's converter, with its failures put into words."""
    try:
        yield import_module(f"voiced.models.convert_{slot.role}")
    except (FileNotFoundError, KeyError, SafetensorError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        ready = "CTranslate2" if slot.role == "whisper" else "GGUF"
        raise VoicedError(
            f"Could not convert {slot.source} ({cause}); use a {ready} version of this model."
        ) from error


def _empty(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
