"""`voiced ask`: a typed turn, in the daemon if one runs."""

import argparse
import sys
from dataclasses import asdict, replace
from pathlib import Path

from voiced.cli import consent, purpose
from voiced.cli.output import add_json_option, emit
from voiced.cli.running import run_to_end
from voiced.cli.typed_text import read_piped, read_text
from voiced.control import client, typed_turn
from voiced.desktop import clipboard
from voiced.errors import UsageError
from voiced.events import Bus, Event, Token, TurnEnded
from voiced.request import Request
from voiced.text import printable

MAX_IMAGES = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", metavar="TEXT", help="the question; - reads stdin")
    parser.add_argument("--silent", action="store_true", help="print the reply, say nothing")
    parser.add_argument("--copy", action="store_true", help="put the reply on the clipboard")
    parser.add_argument(
        "--image", type=Path, action="append", default=[], metavar="FILE", help="attach a picture"
    )
    parser.add_argument(
        "--stdin",
        action=argparse.BooleanOptionalAction,
        help="attach standard input, however long it takes; or never",
    )
    purpose.add_arguments(parser)
    add_json_option(parser)


def run(args: argparse.Namespace) -> None:
    request = _request(args)
    run_to_end(_answer(request, args))


def _request(args: argparse.Namespace) -> Request:
    text = read_text(args.text).strip()
    if not text:
        raise UsageError("There is no question; give some text.")
    if len(args.image) + args.screenshot > MAX_IMAGES:
        raise UsageError(f"There are over {MAX_IMAGES} images; ask about fewer at a time.")
    if args.copy:
        clipboard.check()
    request = replace(purpose.chosen(args), text=text, silent=args.silent)
    if args.image:
        from voiced.desktop import images

        request = replace(request, images=tuple(map(images.read, args.image)))
    if args.text != ["-"] and args.stdin is not False:
        request = replace(request, attachment=read_piped(patient=bool(args.stdin)))
    return request


async def _answer(request: Request, args: argparse.Namespace) -> None:
    turn = await _ask(await purpose.with_desktop(request, args), args)
    emit(args, asdict(turn), "")
    if args.copy and turn.reply:
        await clipboard.copy(turn.reply)


async def _ask(request: Request, args: argparse.Namespace) -> TurnEnded:
    unseen: list[str] = []  # nobody should allow a call without having it in front of them

    def show(event: Event) -> None:
        if not isinstance(event, Token):
            return
        if not args.json:
            print(printable(event.text), end="", flush=True)
        if args.json or not sys.stdout.isatty():
            unseen.append(event.text)

    async def confirm() -> bool:
        read_back = "".join(unseen)
        unseen.clear()
        return await consent.ask(read_back)

    bus = Bus()
    with bus.subscribed(show):
        try:
            return await typed_turn.ask(request, bus, confirm if consent.can_ask() else None)
        except client.NoDaemonError:
            pass
        from voiced.config import load
        from voiced.service.typed import ask

        return await ask(request, load(args.config), bus, confirm)
