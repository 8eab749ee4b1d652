"""voiced service: install or uninstall the systemd user service."""

import argparse
import asyncio
import sys
from pathlib import Path

from voiced import models, paths
from voiced.cli.needs import chooses_whisper, chosen_backends, needed_models
from voiced.config import Settings, load
from voiced.config.writing import record
from voiced.control import client
from voiced.desktop import entry, hotkeys
from voiced.desktop.hotkeys import bindings, custom
from voiced.errors import VoicedError
from voiced.service import unit
from voiced.service.journal import configure_logging
from voiced.stt import choice
from voiced.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=("install", "uninstall"))
    parser.add_argument(
        "--shortcut",
        action=argparse.BooleanOptionalAction,
        help="where the portal cannot bind the key, set a desktop shortcut without asking",
    )


def run(args: argparse.Namespace) -> None:
    if args.action == "install":
        _install(args.config, args.shortcut)
    else:
        _uninstall()


def _uninstall() -> None:
    if unit.uninstall():
        _tell("The service is removed. Models, settings and history are still there.")
    else:
        _tell("The service is not installed.")
    asyncio.run(_remove_shortcuts())


def _install(config: Path | None, shortcut: bool | None) -> None:
    """Whatever is slow or left to chance is settled now, so that no login has to wait for it."""
    configure_logging(verbose=False)
    settings = load(config)
    backends = asyncio.run(chosen_backends(settings))
    if chooses_whisper(settings):
        choice.obtain(settings.listen, short_window=settings.speed.short_window)
    for role, name in needed_models(settings, backends):
        models.obtain_needed(role, name)
    # Profiles inherit a pin, so there is none if their models are on different back ends.
    if settings.llm.backend == "auto" and len({each["backend"] for each in backends.values()}) == 1:
        pins = backends[settings.llm.model]
        record(config, "llm", **pins)
        _tell(f"Recorded the {pins['backend']} back end in {config or paths.config_file()}.")
    unit.write_files(paths.executable(), config)
    _tell(f"Wrote {unit.unit_file()} and {entry.file()}.")
    try:
        _settle_shortcuts(settings, shortcut)
    except VoicedError as error:  # the service is of use without its key
        _tell(str(error))
    other_daemon = client.status_if_running() and not unit.is_running()
    unit.enable()
    if other_daemon:
        _tell(
            "Another `voiced run` is still running, and keeps the key. "
            "The service takes over when that one ends, and starts at every login."
        )
    else:
        _tell("voiced is starting, and will at every login. `voiced doctor` checks the set-up.")


def _settle_shortcuts(settings: Settings, consent: bool | None) -> None:
    """Sets the desktop's own shortcuts where they are needed and wanted, or else removes them."""
    chords = hotkeys.all_chords(settings.desktop, hotkeys.extra_keys(settings))
    if not chords or not asyncio.run(custom.needed(settings.desktop)):
        asyncio.run(_remove_shortcuts())
        return
    keys = ", ".join(chord.title for chord in chords)
    if consent is None:
        consent = asyncio.run(custom.installed()) or _ask(
            "This desktop cannot tell voiced when a key is held. "
            f"Set {keys} as a shortcut that you tap to talk?"
        )
    if consent:
        asyncio.run(custom.install(chords))
        _tell(f"Set {keys} in the desktop's shortcuts: tap it, talk, and tap it again.")
    else:
        asyncio.run(_remove_shortcuts())
        _tell("The key will not work on this desktop; add --shortcut, or bind it yourself.")
        for line in bindings.instructions(next(iter(chords))).splitlines():
            _tell(line)


async def _remove_shortcuts() -> None:
    if await custom.installed():
        await custom.remove()
        _tell("Removed voiced's shortcuts from the desktop.")


def _ask(question: str) -> bool:
    """No, unless there is a terminal."""
    if not sys.stdin.isatty():
        return False
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _tell(message: str) -> None:
    print(printable(message), file=sys.stderr)
