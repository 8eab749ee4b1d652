"""voiced status: the daemon's state, once or at every change."""

import argparse
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby

from voiced.cli.output import add_json_option, emit
from voiced.control import client
from voiced.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_json_option(parser)
    parser.add_argument(
        "--follow", action="store_true", help="print a line at every change, for a status bar"
    )


def run(args: argparse.Namespace) -> None:
    if args.follow:
        _follow(args)
        return
    status = client.request("status")
    width = max(map(len, status))
    lines = (f"{key:{width}}  {text}" for key, value in status.items() for text in _texts(value))
    emit(args, status, "\n".join(lines))


def _texts(value: object) -> list[str]:
    """A list of alerts has a line for each."""
    if isinstance(value, list):
        return [printable(entry["text"]) for entry in value] or ["none"]
    return [str(value)]


def _follow(args: argparse.Namespace) -> None:
    with until_reader_leaves():
        for state, _ in groupby(event["state"] for event in client.follow("StateChanged")):
            # waybar shows `text`, picks an icon by `alt` and a style by `class`.
            emit(args, dict.fromkeys(("state", "text", "alt", "class"), state), state)


@contextmanager
def until_reader_leaves() -> Iterator[None]:
    """End quietly, as other programs in a pipeline do, when standard output is closed."""
    try:
        yield
    except BrokenPipeError:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.raise_signal(signal.SIGPIPE)
