"""`voiced transcribe`: recognition alone."""

import argparse
import asyncio
import sys
import time

from voiced.audio import files
from voiced.cli.output import add_json_option, complain, emit
from voiced.cli.running import run_to_end
from voiced.cli.standard_streams import is_readable, path_or_dash
from voiced.config import load
from voiced.errors import UsageError, VoicedError
from voiced.metrics.stages import milliseconds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", type=path_or_dash, metavar="FILE", help="a recording; - reads stdin"
    )
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    if args.files.count("-") > 1:
        raise UsageError("Standard input can be read only once; give - once.")
    if "-" in args.files and (not is_readable() or sys.stdin.isatty()):
        raise UsageError("- reads a recording from standard input; pipe one in.")
    return run_to_end(_transcribe(args))


async def _transcribe(args: argparse.Namespace) -> int:
    """A bad file is reported, and the others are still transcribed."""
    from voiced.stt.loading import load_stt
    from voiced.stt.recording import transcribe

    settings = load(args.config)
    recogniser = await asyncio.to_thread(load_stt, settings.listen, settings.speed)
    status = 0
    for file in args.files:
        started = time.monotonic()
        try:
            text = await transcribe(recogniser, files.blocks(file))
        except VoicedError as error:
            status = complain(error)
            continue
        result = {"file": str(file), "text": text, "ms": milliseconds(time.monotonic() - started)}
        emit(args, result, text if len(args.files) == 1 else f"{file}: {text}")
    return status
