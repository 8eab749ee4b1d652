"""Finds the command's module, parses its arguments and turns failures into sentences."""

import argparse
import io
import logging
import os
import sys
import threading
from collections.abc import Container
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType

from voiced.cli import control
from voiced.cli.output import complain
from voiced.errors import VoicedError

# command: (module, summary). A module is imported only when its command runs.
COMMANDS = {
    "run": ("run", "run the daemon in the foreground (the default)"),
    "serve": ("serve", "serve browsers and other programs, with no sound card"),
    "press": ("press", "the key went down"),
    "release": ("control", "the key went up"),
    "toggle": ("press", "start listening, or stop and answer"),
    "stop": ("control", "stop listening or speaking"),
    "confirm": ("control", "allow the tool call that was just read back"),
    "reset": ("control", "start a new conversation"),
    "mute": ("control", "close the microphone"),
    "unmute": ("control", "open the microphone"),
    "status": ("status", "show the daemon's state"),
    "address": ("address", "print the address of the daemon's page, with its token"),
    "watch": ("watch", "follow the conversation live; q leaves"),
    "history": ("history", "show the conversation so far"),
    "replay": ("replay", "answer recordings, with no sound card"),
    "ask": ("ask", "ask in writing"),
    "copy": ("copy", "put the last reply on the clipboard"),
    "say": ("say", "speak a text"),
    "transcribe": ("transcribe", "print what is said in recordings"),
    "doctor": ("doctor", "check the set-up"),
    "stats": ("stats", "show latency and cache history"),
    "bench": ("bench", "measure this machine"),
    "cache": ("cache", "show or clear the stored replies"),
    "models": ("models", "list, pull, verify or remove models"),
    "devices": ("devices", "list sound devices"),
    "config": ("config", "show or edit the configuration"),
    "service": ("service", "install or uninstall the systemd user service"),
    "completion": ("completion", "print the completion script for a shell"),
}


class _PrintVersion(argparse.Action):
    """argparse's own action needs the version beforehand, and finding it slows every command."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"voiced {version('voiced')}")
        parser.exit()


def run_and_exit(argv: list[str]) -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its pool spins, and our matrices are small
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.encoding != "utf-8":
        sys.stdout.reconfigure(errors="backslashreplace")
    status = dispatch(argv)
    if threading.active_count() > 1:  # Python would wait for it, and it may be in a long download
        logging.shutdown()
        with suppress(BrokenPipeError):
            sys.stdout.flush()
        os._exit(status)
    return status


def build_parser(detailed: Container[str]) -> argparse.ArgumentParser:
    """Every command is listed, but only the `detailed` ones are imported for their arguments."""
    parser = argparse.ArgumentParser(prog="voiced", description="A local voice assistant.")
    parser.add_argument("--version", action=_PrintVersion, nargs=0, help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (_, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in detailed:
            command.add_argument("--config", type=Path, metavar="FILE", help="settings to use")
            _module(name).add_arguments(command)
    return parser


def _module(command: str) -> ModuleType:
    return import_module(f"voiced.cli.commands.{COMMANDS[command][0]}")


def dispatch(argv: list[str]) -> int:
    if not argv or (argv[0].startswith("-") and argv[0] not in ("-h", "--help", "--version")):
        argv = ["run", *argv]
    args = build_parser(argv[:1]).parse_args(argv)
    if args.command not in control.COMMANDS:
        from voiced.cli.without_daemon import expire_history

        expire_history(args.config)
    try:
        return int(_module(args.command).run(args) or 0)
    except VoicedError as error:
        return complain(error)
    except BrokenPipeError:  # as in `voiced models | head`
        return 1
    except KeyboardInterrupt:
        return 130
