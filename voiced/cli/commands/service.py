"""voiced service: install or uninstall the systemd user service."""

import argparse
import asyncio
import sys
from pathlib import Path

from voiced import models, paths
from voiced.cli.needs import chosen_backends, needed_models
from voiced.config import load
from voiced.config.writing import record
from voiced.desktop import entry
from voiced.service import unit
from voiced.service.journal import configure_logging
from voiced.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=("install", "uninstall"))


def run(args: argparse.Namespace) -> None:
    if args.action == "install":
        _install(args.config)
    elif unit.uninstall():
        _tell("The service is removed. Models, settings and history are still there.")
    else:
        _tell("The service is not installed.")


def _install(config: Path | None) -> None:
    """Whatever is slow or left to chance is settled now, so that no login has to wait for it."""
    configure_logging(verbose=False)
    settings = load(config)
    backends = asyncio.run(chosen_backends(settings))
    for role, name in needed_models(settings, backends):
        models.obtain(role, name)
    # Profiles inherit a pin, so there is none if their models are on different back ends.
    if settings.llm.backend == "auto" and len({each["backend"] for each in backends.values()}) == 1:
        pins = backends[settings.llm.model]
        record(config, "llm", **pins)
        _tell(f"Recorded the {pins['backend']} back end in {config or paths.config_file()}.")
    unit.write_files(paths.executable(), config)
    _tell(f"Wrote {unit.unit_file()} and {entry.file()}.")
    unit.enable()
    _tell("voiced is starting, and will at every login. `voiced doctor` checks the set-up.")


def _tell(message: str) -> None:
    print(printable(message), file=sys.stderr)
