"""`voiced transcribe`: recognition alone."""

import argparse
import asyncio
import sys
import time
from dataclasses import asdict

from voiced.audio import files
from voiced.cli.output import add_json_option, complain, emit
from voiced.cli.running import run_to_end
from voiced.cli.standard_streams import is_readable, path_or_dash
from voiced.config import load
from voiced.config.language import language_code
from voiced.errors import UsageError, VoicedError
from voiced.metrics.stages import milliseconds

_ANY = "auto"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", type=path_or_dash, metavar="FILE", help="a recording; - reads stdin"
    )
    parser.add_argument(
        "--language",
        type=_language,
        metavar="CODE",
        help="such as de or zh, or auto for any (default: listen.language)",
    )
    form = parser.add_mutually_exclusive_group()
    form.add_argument(
        "--format",
        choices=("text", "srt", "vtt", "json"),
        help="paragraphs (the default), subtitles, or the same as --json",
    )
    add_json_option(form)


def _language(tag: str) -> str:
    try:
        return tag if tag == _ANY else language_code(tag)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{error}, or auto") from None


def run(args: argparse.Namespace) -> int:
    if args.files.count("-") > 1:
        raise UsageError("Standard input can be read only once; give - once.")
    if "-" in args.files and (not is_readable() or sys.stdin.isatty()):
        raise UsageError("- reads a recording from standard input; pipe one in.")
    if args.format in ("srt", "vtt") and len(args.files) > 1:
        raise UsageError("Subtitles belong to one recording; give one file at a time.")
    args.json = args.json or args.format == "json"
    return run_to_end(_transcribe(args))


async def _transcribe(args: argparse.Namespace) -> int:
    """A bad file is reported, and the others are still transcribed."""
    from voiced.stt import transcript_formats as formats
    from voiced.stt.loading import load_stt
    from voiced.stt.recording import transcribe_timed

    settings = load(args.config)
    if args.language not in (None, _ANY):
        settings = settings.changed(listen={"language": args.language})
    stt = await asyncio.to_thread(
        load_stt, settings.listen, settings.speed, any_language=args.language == _ANY
    )
    write = {"srt": formats.as_srt, "vtt": formats.as_vtt}.get(args.format, formats.as_paragraphs)
    status = 0
    for file in args.files:
        started = time.monotonic()
        try:
            parts = await transcribe_timed(stt, files.blocks(file))
        except VoicedError as error:
            status = complain(error)
            continue
        line = formats.as_line(parts)
        result = {
            "file": str(file),
            "text": line,
            "language": formats.main_language(parts),
            "segments": list(map(asdict, parts)),
            "ms": milliseconds(time.monotonic() - started),
        }
        emit(args, result, write(parts) if len(args.files) == 1 else f"{file}: {line}")
    return status
