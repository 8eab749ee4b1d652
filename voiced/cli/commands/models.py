"""`voiced models`: list, pull, verify and remove."""

import argparse
import asyncio
from collections.abc import Iterator

from voiced import models
from voiced.cli.needs import chosen_backends, needed_models
from voiced.cli.output import add_json_option, emit
from voiced.config import Settings, load
from voiced.errors import UsageError, VoicedError
from voiced.models import catalogue, shelf
from voiced.models.catalogue import ROLES, Role
from voiced.models.shelf import Slot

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
    named = [(role, name, shelf.slots(role, name)) for role, name in chosen]
    for role, name, slots in named or _known(args):
        stored = next((slot for slot in slots if slot.entry()), None)
        source = (stored or slots[0]).source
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
        text = f"{role:8}{name:31} {'stored' if stored else '':7}{size:>8}  "
        emit(args, row, f"{text}{','.join(source.languages):14}{source.licence or ''}".rstrip())


def _pull(args: argparse.Namespace, chosen: list[Model]) -> None:
    from voiced.models.install import remove

    for role, name in chosen or _needed(load(args.config), args):
        for slot in shelf.slots(role, name):
            if slot.folder.exists() and slot.damaged_files():
                remove(slot)
        path = models.obtain(role, name)
        emit(args, {"role": role, "name": name, "path": str(path)}, f"{name}: {path}")


def _verify(args: argparse.Namespace, chosen: list[Model]) -> None:
    slots = [slot for role, name in chosen for slot in _present(role, name)]
    failed = []
    for slot in slots or [slot for role in _roles(args) for slot in shelf.filled_slots(role)]:
        damaged = slot.damaged_files()
        row = {"role": slot.role, "source": str(slot.source), "ok": not damaged, "damaged": damaged}
        emit(args, row, f"{slot.source}: {'damaged: ' + ', '.join(damaged) if damaged else 'ok'}")
        if damaged:
            failed.append(str(slot.source))
    if failed:
        raise VoicedError(f"Some files are damaged; run `voiced models pull {' '.join(failed)}`.")


def _remove(args: argparse.Namespace, chosen: list[Model]) -> None:
    from voiced.models.install import remove

    if not chosen:
        raise UsageError("Name the models to remove; `voiced models list` shows what is stored.")
    for slot in dict.fromkeys([slot for role, name in chosen for slot in _present(role, name)]):
        remove(slot)
        emit(args, {"role": slot.role, "removed": str(slot.source)}, f"removed {slot.source}")


_ACTIONS = {"list": _list, "pull": _pull, "verify": _verify, "remove": _remove}


def _roles(args: argparse.Namespace) -> tuple[Role, ...]:
    return (args.role,) if args.role else ROLES


def _present(role: Role, name: str) -> list[Slot]:
    """The slots that hold anything of the model, even if its local source is gone."""
    slots = [slot for slot in shelf.filled_slots(role) if str(slot.source) == name]
    slots = slots or [
        s for s in shelf.slots(role, name) if s.folder.exists() or s.workshop.exists()
    ]
    if not slots:
        raise VoicedError(f"{name} is not stored; `voiced models list` shows what is.")
    return slots


def _known(args: argparse.Namespace) -> Iterator[tuple[Role, str, list[Slot]]]:
    """The catalogue, and whatever else has been stored."""
    for role in _roles(args):
        listed = {name: shelf.slots(role, name) for name in catalogue.entries(role)}
        yield from ((role, name, slots) for name, slots in listed.items())
        for slot in shelf.filled_slots(role):
            if not any(slot in slots for slots in listed.values()):
                yield role, str(slot.source), [slot]


def _needed(settings: Settings, args: argparse.Namespace) -> list[Model]:
    backends = asyncio.run(chosen_backends(settings))
    return [each for each in needed_models(settings, backends) if each[0] in _roles(args)]


def _role_of(name: str) -> Role:
    for role in ROLES:
        stored = [slot.source for slot in shelf.filled_slots(role)]
        if name in catalogue.entries(role) or name in map(str, stored):
            return role
    if name.endswith(".onnx") or catalogue.voice_path(name):
        return "voice"
    if "whisper" in name.lower():
        return "whisper"
    if "gguf" in name.lower():
        return "chat"
    hint = catalogue.suggestion(name, ROLES) or f"add --role with one of {', '.join(ROLES)}."
    raise UsageError(f"{name!r} is not in the catalogue; {hint}")
