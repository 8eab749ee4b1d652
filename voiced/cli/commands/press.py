"""`voiced press` and `voiced toggle` with options. Without any, `cli.control` sends them."""

import argparse
from dataclasses import replace

from voiced.cli import control, options
from voiced.control import client
from voiced.errors import UsageError, VoicedError
from voiced.request import TurnOptions

_SETTINGS = ("listen", "llm", "speak", "audio", "speed", "tools", "profiles", "reply_cache")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dictate", action="store_true", help="type what is said, do not answer")
    options.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    attaching = args.selection or args.screenshot
    if args.dictate and attaching:
        raise UsageError("Dictation asks nothing; leave out --selection and --screenshot.")
    chosen = replace(options.from_arguments(args), dictate=args.dictate)
    client.request(args.command, at=control.started_at(), **client.option_fields(chosen))
    if not (attaching or args.config):
        return
    try:
        # Loading the settings takes as long as a word, so it waits until the daemon is listening.
        settings = options.given_settings(args.config, _SETTINGS) if args.config else {}
        state = client.request("status", settings=settings)["state"]
        # The same key also ends an utterance or approves a call, and then nothing is to be fetched.
        if attaching and state == "listening":
            _attach(chosen, args)
    except VoicedError as error:  # the answer would be made up, or come from another model
        client.request("abandon", reason=str(error))
        raise


def _attach(chosen: TurnOptions, args: argparse.Namespace) -> None:
    import asyncio  # slow to import, so only once the daemon is listening

    chosen = asyncio.run(options.with_desktop(chosen, args))
    client.request("attach", **client.option_fields(chosen))
