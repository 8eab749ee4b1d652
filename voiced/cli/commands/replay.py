"""`voiced replay`: recordings through the whole pipeline, with no sound card."""

import argparse
from dataclasses import asdict
from pathlib import Path

from voiced import paths
from voiced.audio import files
from voiced.cli.output import add_json_option, emit
from voiced.cli.running import run_to_end
from voiced.config import Settings, load
from voiced.errors import UsageError
from voiced.metrics.log import summary
from voiced.pcm import RATE, normalised


def add_arguments(parser: argparse.ArgumentParser) -> None:
    example = paths.bundled("fixtures/audio") / "capital.flac"
    parser.add_argument(
        "files", nargs="*", type=Path, default=[example], metavar="FILE", help="default: an example"
    )
    parser.add_argument(
        "--out", type=Path, metavar="REPLY.wav", help="save the replies' sound, as its ending says"
    )
    add_json_option(parser)


def run(args: argparse.Namespace) -> None:
    settings = load(args.config)
    for file in args.files:  # a bad one is refused before any model loads
        _check(file, args.out, settings)
    run_to_end(_replay(args, settings))


def _check(file: Path, out: Path | None, settings: Settings) -> None:
    keyed = settings.listen.mode == "push-to-talk"
    limit_s = settings.listen.max_utterance_s
    length_s = 0.0
    for block in files.blocks(file):
        length_s += len(block) / RATE
        if keyed and length_s > limit_s:
            raise UsageError(
                f"{file} is longer than the {limit_s:g} seconds that one utterance may take; "
                "use open mode, or raise listen.max_utterance_s."
            )
    if out and out.exists() and out.samefile(file):
        raise UsageError(f"--out would overwrite {file}; choose another name.")


async def _replay(args: argparse.Namespace, settings: Settings) -> None:
    from voiced.cli.replayer import replaying

    async with replaying(settings, args.out) as replay:
        for file in args.files:
            for turn in await replay.say(normalised(files.read(file))):
                text = f"> {turn.transcript}\n{turn.reply}\n({summary(turn)})"
                emit(args, {"file": str(file), **asdict(turn)}, text)
