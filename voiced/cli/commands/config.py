"""`voiced config`: show the settings in effect, edit the file, or print its path."""

import argparse
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import tomlkit

from voiced import paths
from voiced.cli.output import add_json_option, emit
from voiced.cli.preflight import check_settings
from voiced.config import load, writing
from voiced.errors import UsageError, VoicedError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("show", "edit", "path"), default="show")
    add_json_option(parser)


def run(args: argparse.Namespace) -> None:
    file = (args.config or paths.config_file()).absolute()
    if args.action == "show":
        # Secrets are SecretStr, which is dumped as asterisks.
        settings = load(args.config)
        check_settings(settings)
        text = tomlkit.dumps(settings.model_dump(mode="json", exclude_none=True))
        emit(args, settings.model_dump(mode="json"), text.rstrip())
    elif args.action == "edit":
        _edit(file)
        emit(args, {"file": str(file)}, f"{file} is valid; restart the daemon to apply it.")
    else:
        emit(args, {"file": str(file), "exists": file.exists()}, str(file))


def _edit(file: Path) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    editor = editor or shutil.which("editor") or shutil.which("nano") or "vi"
    if not file.exists():
        writing.save(file, writing.template())
    try:
        status = subprocess.call([*shlex.split(editor), file])
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot start the editor {editor!r}; set EDITOR to one.") from error
    if status:
        raise VoicedError(f"The editor ended with status {status}; check {file}.")
    check_settings(load(file))
