"""`voiced ask`: a typed turn, in the daemon if one runs."""

import argparse
from collections.abc import Callable

from voiced.cli.output import add_json_option, emit, turn_fields
from voiced.cli.typed_text import read_text
from voiced.desktop import client
from voiced.errors import UsageError
from voiced.events import Bus, Event, Token, TurnEnded
from voiced.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", metavar="TEXT", help="the question; - reads stdin")
    parser.add_argument("--silent", action="store_true", help="print the reply, say nothing")
    add_json_option(parser)


def run(args: argparse.Namespace) -> None:
    text = read_text(args.text).strip()
    if not text:
        raise UsageError("There is no question; give some text.")

    def show(token: str) -> None:
        if not args.json:
            print(printable(token), end="", flush=True)

    try:
        turn = client.ask(text, args.silent, show)
    except client.NoDaemonError:
        turn = _ask_alone(text, args, show)
    emit(args, turn_fields(turn), "")


def _ask_alone(text: str, args: argparse.Namespace, show: Callable[[str], None]) -> TurnEnded:
    from voiced.cli.running import run_to_end
    from voiced.config import load
    from voiced.daemon.typed import ask

    def observe(event: Event) -> None:
        if isinstance(event, Token):
            show(event.text)

    bus = Bus()
    with bus.subscribed(observe):
        return run_to_end(ask(text, args.silent, load(args.config), bus))
