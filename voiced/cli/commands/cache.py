"""`voiced cache`: show or clear the stored replies."""

import argparse

from voiced.cli.output import add_json_option, emit
from voiced.responses import reply_cache


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["show", "clear"], default="show")
    add_json_option(parser)


def run(args: argparse.Namespace) -> None:
    if args.action == "clear":
        reply_cache.clear()
    replies, size = reply_cache.contents()
    emit(
        args, {"replies": replies, "bytes": size}, f"{replies} stored replies, {size / 1e6:.1f} MB"
    )
