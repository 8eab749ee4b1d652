"""voiced watch: the conversation, live."""

import argparse
import sys

from rich.live import Live

from voiced.cli.commands.status import until_reader_leaves
from voiced.cli.output import add_json_option, emit
from voiced.cli.watch_view import View
from voiced.control import client
from voiced.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_json_option(parser)


def run(args: argparse.Namespace) -> None:
    if args.json:
        with until_reader_leaves():
            for event in client.follow():
                emit(args, event, "")
        return
    if not sys.stdout.isatty():
        raise UsageError("The live view needs a terminal; use `voiced watch --json`.")
    view = View()
    with Live(view, screen=True, refresh_per_second=10):
        for event in client.follow():
            view.update(event)
