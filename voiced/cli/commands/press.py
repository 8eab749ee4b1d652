"""`voiced press` and `voiced toggle` with options. Without any, `control` sends them."""

import argparse
from dataclasses import replace

from voiced.cli import control, purpose
from voiced.control import client
from voiced.errors import UsageError, VoicedError
from voiced.request import Request


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dictate", action="store_true", help="type what is said, do not answer")
    purpose.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    attaching = args.selection or args.screenshot
    if args.dictate and attaching:
        raise UsageError("Dictation asks nothing; leave out --selection and --screenshot.")
    request = replace(purpose.chosen(args), dictate=args.dictate)
    client.request(args.command, at=control.started_at(), **client.purpose_fields(request))
    # The same key also ends an utterance or confirms a call, and then nothing is to be fetched.
    if attaching and client.request("status")["state"] == "listening":
        _attach(request, args)


def _attach(request: Request, args: argparse.Namespace) -> None:
    import asyncio  # slow to import, so only once the daemon is listening

    try:
        request = asyncio.run(purpose.with_desktop(request, args))
        client.request("attach", **client.purpose_fields(request))
    except VoicedError as error:  # an answer without the attachment would be made up
        client.request("abandon", reason=str(error))
        raise
