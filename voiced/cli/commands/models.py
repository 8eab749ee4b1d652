"""`voiced models`: list, pull, verify and remove."""

import argparse
import asyncio
from collections.abc import Iterator

from voiced import models, paths
from voiced.cli.needs import chooses_whisper, chosen_backends, needed_models
from voiced.cli.output import add_json_option, emit
from voiced.config import Settings, load
from voiced.errors import UsageError, VoicedError
from voiced.models import cache, catalogue
from voiced.models.cache import CachedModel
from voiced.models.catalogue import ROLES, Role
from voiced.stt import choice

Model = tuple[Role, str]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=_ACTIONS, default="list")
    parser.add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help="with none, pull takes what the configuration needs, and verify all that is stored",
    )
    parser.add_argument("--role", choices=ROLES, help="the kind of model, if its name doesn't tell")
    add_json_option(parser)


def run(args: argparse.Namespace) -> None:
    _ACTIONS[args.action](args, [(args.role or _role_of(name), name) for name in args.names])


def _list(args: argparse.Namespace, chosen: list[Model]) -> None:
    named = [(role, name, cache.candidates(role, name)) for role, name in chosen]
    for role, name, entries in named or _known(args):
        stored = next((entry for entry in entries if entry.load_path()), None)
        source = (stored or entries[0]).source
        megabytes = stored.megabytes() if stored else source.megabytes
        row = {
            "role": role,
            "name": name,
            "stored": stored is not None,
            "source": str(source),
            "megabytes": megabytes,
            "licence": source.licence,
            "languages": source.languages,
        }
        size = "" if megabytes is None else f"{megabytes} MB"
        text = f"{role:10}{name:31} {'stored' if stored else '':7}{size:>8}  "
        emit(args, row, f"{text}{','.join(source.languages):15}{source.licence or ''}".rstrip())


def _pull(args: argparse.Namespace, chosen: list[Model]) -> None:
    from voiced.models.install import remove_damaged

    for role, name in _with_bases(chosen or _needed(load(args.config), args)):
        for entry in cache.candidates(role, name):
            remove_damaged(entry)
        if path := (models.obtain if chosen else models.obtain_needed)(role, name):
            emit(args, {"role": role, "name": name, "path": str(path)}, f"{name}: {path}")


def _verify(args: argparse.Namespace, chosen: list[Model]) -> None:
    entries = [entry for role, name in chosen for entry in _present(role, name)]
    entries += [entry for base in _bases(entries) for entry in _present("tts", base)]
    failed = []
    for entry in dict.fromkeys(entries) or [
        entry for role in _roles(args) for entry in cache.stored(role)
    ]:
        damaged = _damaged_files(entry)
        _report(args, entry.role, str(entry.source), damaged)
        if damaged:
            failed.append(str(entry.source))
    remedies = [f"run `voiced models pull {' '.join(failed)}`"] if failed else []
    for role in () if chosen else _roles(args):
        for folder in cache.unidentified(role):
            _report(args, role, str(folder), [cache.MANIFEST])
            remedies.append(f"delete {folder}")
    if remedies:
        raise VoicedError(f"Some files are damaged; {', and '.join(remedies)}.")


def _damaged_files(entry: CachedModel) -> list[str]:
    derived_files = entry.derived_files()
    only_derived = derived_files and entry.source.is_local  # a user's own voice is not stored
    return ([] if only_derived else entry.damaged_files()) + [
        str(file.relative_to(paths.cache_dir()))
        for files in derived_files
        for file in files.damaged_files()
    ]


def _report(args: argparse.Namespace, role: Role, source: str, damaged: list[str]) -> None:
    row = {"role": role, "source": source, "ok": not damaged, "damaged": damaged}
    emit(args, row, f"{source}: {'damaged: ' + ', '.join(damaged) if damaged else 'ok'}")


def _remove(args: argparse.Namespace, chosen: list[Model]) -> None:
    from voiced.models.install import remove

    if not chosen:
        raise UsageError("Name the models to remove; `voiced models list` shows what is stored.")
    entries = [entry for role, name in chosen for entry in _present(role, name)]
    kept = [entry for entry in cache.stored("voice") if entry not in entries]
    for base in _bases(entries) - _bases(kept):  # it goes with the last of its voices
        entries += [entry for entry in cache.candidates("tts", base) if entry.folder.exists()]
    for entry in dict.fromkeys(entries):
        remove(entry)
        emit(args, {"role": entry.role, "removed": str(entry.source)}, f"removed {entry.source}")


_ACTIONS = {"list": _list, "pull": _pull, "verify": _verify, "remove": _remove}


def _roles(args: argparse.Namespace) -> tuple[Role, ...]:
    return (args.role,) if args.role else ROLES


def _with_bases(chosen: list[Model]) -> list[Model]:
    return list(dict.fromkeys(each for model in chosen for each in catalogue.with_base(*model)))


def _bases(entries: list[CachedModel]) -> set[str]:
    return {entry.source.base for entry in entries if entry.source.base}


def _present(role: Role, name: str) -> list[CachedModel]:
    """The cache entries that hold anything of the model, even if its local source is gone."""
    entries = [entry for entry in cache.stored(role) if str(entry.source) == name]
    entries = entries or [
        entry
        for entry in cache.candidates(role, name)
        if entry.folder.exists() or entry.staging_folder.exists() or entry.derived_files()
    ]
    if not entries:
        raise VoicedError(f"{name} is not stored; `voiced models list` shows what is.")
    return entries


def _known(args: argparse.Namespace) -> Iterator[tuple[Role, str, list[CachedModel]]]:
    """The catalogue, and whatever else has been stored."""
    for role in _roles(args):
        listed = {name: cache.candidates(role, name) for name in catalogue.entries(role)}
        yield from ((role, name, entries) for name, entries in listed.items())
        for entry in cache.stored(role):
            if not any(entry in entries for entries in listed.values()):
                yield role, str(entry.source), [entry]


def _needed(settings: Settings, args: argparse.Namespace) -> list[Model]:
    backends = asyncio.run(chosen_backends(settings))
    needed = needed_models(settings, backends)
    if chooses_whisper(settings):
        chosen = choice.choose(settings.listen, short_window=settings.speed.short_window)
        needed.insert(0, ("whisper", chosen.name))
    return [each for each in needed if each[0] in _roles(args)]


def _role_of(name: str) -> Role:
    for role in ROLES:
        stored = [entry.source for entry in cache.stored(role)]
        if name in catalogue.entries(role) or name in map(str, stored):
            return role
    if "smart-turn" in name:
        return "turn"
    if name.endswith(".onnx") or catalogue.is_voice_name(name):
        return "voice"
    if "whisper" in name.lower():
        return "whisper"
    if "gguf" in name.lower():
        return "chat"
    hint = catalogue.suggestion(name, ROLES) or f"add --role with one of {', '.join(ROLES)}."
    raise UsageError(f"{name!r} is not in the catalogue; {hint}")
