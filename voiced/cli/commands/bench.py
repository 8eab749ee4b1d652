"""`voiced bench`: how soon this machine answers, and what each technique is worth on it."""

import argparse
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from voiced import paths
from voiced.audio import files
from voiced.cli.bars import Row, draw, draw_latency
from voiced.cli.counts import up_to
from voiced.cli.output import add_json_option, emit
from voiced.cli.running import run_to_end
from voiced.config import Settings, load
from voiced.config.sections.speed import SpeedSettings
from voiced.control import client
from voiced.errors import UsageError
from voiced.pcm import RATE, Samples

if TYPE_CHECKING:
    from voiced.cli.benchmark import Result

TECHNIQUES = [name for name, field in SpeedSettings.model_fields.items() if field.default is True]
QUESTIONS = ("capital", "weather", "order", "names", "wake")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help="one question each; default: examples")
    add("--turns", type=up_to(1000), default=10, metavar="N", help="in each run; default: 10")
    add("--models", nargs="+", default=[], metavar="MODEL", help="values of llm.model to compare")
    add(
        "--without",
        action="append",
        default=[],
        choices=TECHNIQUES,
        metavar="TECHNIQUE",
        help=f"turn off one of {', '.join(TECHNIQUES)}",
    )
    add("--each", action="store_true", help="also run once without each technique")
    add("--mode", choices=["push-to-talk", "open"], help="default: listen.mode")
    add_json_option(parser)


def run(args: argparse.Namespace) -> None:
    settings = load(args.config)
    keyed = (args.mode or settings.listen.mode) == "push-to-talk"
    settings = settings.changed(
        listen={"mode": "push-to-talk" if keyed else "open"},
        speed=dict.fromkeys(args.without, False),
    )
    if not all(args.models):
        raise UsageError("A model's name is empty; see `voiced models` for names.")
    if not args.files:  # the examples are in English
        settings = settings.changed(listen={"language": "en"})
    examples = paths.bundled("fixtures/audio")
    chosen = args.files or [examples / f"{name}.flac" for name in QUESTIONS]
    questions = [_read(file, settings) for file in chosen]
    long = None if args.files else _read(examples / "long.flac", settings)
    _warn_of_daemon()
    run_to_end(_bench(args, settings, questions, long))


def _read(file: Path, settings: Settings) -> Samples:
    from voiced.cli.benchmark import question

    samples = np.zeros(0, np.float32)
    limit_s = settings.listen.max_utterance_s
    for block in files.blocks(file):
        samples = np.concatenate([samples, block])
        if len(samples) > limit_s * RATE:
            raise UsageError(
                f"{file} is longer than the {limit_s:g} seconds that one question may take; "
                "give shorter ones, or raise listen.max_utterance_s."
            )
    return question(samples)


def _warn_of_daemon() -> None:
    try:
        client.request("status")
    except client.NoDaemonError:
        return
    print(
        "voiced: a daemon is running, and will share the cores and the server's cache; "
        "stop it for true figures.",
        file=sys.stderr,
    )


async def _bench(
    args: argparse.Namespace, settings: Settings, questions: list[Samples], long: Samples | None
) -> None:
    from voiced.cli.benchmark import measure

    async def one_run(settings: Settings, base: Result | None = None) -> Result:
        print(f"Measuring {args.turns} turns at the pace of speech...", file=sys.stderr)
        result = await measure(settings, questions, long, args.turns)
        _report(args, settings, result, base)
        return result

    by_model = {}
    for model in args.models or [settings.llm.model]:
        chosen = settings.changed(llm={"model": model})
        by_model[str(model)] = base = await one_run(chosen)
        without = {
            name: await one_run(chosen.changed(speed={name: False}), base)
            for name in TECHNIQUES
            if args.each and getattr(chosen.speed, name)
        }
        if without and not args.json:
            _show_worth(base, without)
    if len(by_model) > 1 and not args.json:
        _show_models(by_model)


def _report(
    args: argparse.Namespace, settings: Settings, result: Result, base: Result | None
) -> None:
    """With a `base`, this is one of the further runs of --each."""
    off = [name for name in TECHNIQUES if not getattr(settings.speed, name)]
    fields = {"mode": settings.listen.mode, "without": off, **asdict(result)}
    about = [result.model, settings.listen.mode, *(f"without {name}" for name in off)]
    lost = f", {result.unanswered} unanswered" if result.unanswered else ""
    text = f"{', '.join(about)}: {result.latency.p50:,.0f} ms over {result.turns} turns{lost}"
    emit(args, fields, text)
    if not args.json and not base:
        print()
        draw_latency(result.milliseconds, "p50", "p90")
        if result.long_ms is not None:
            print(f"After a long question: {result.long_ms:,.0f} ms")
        print()


def _show_worth(base: Result, without: dict[str, Result]) -> None:
    def saved(slower: float | None, quicker: float | None) -> str:
        return "-" if slower is None or quicker is None else f"{round(slower - quicker):,}"

    rows = [
        Row(
            name,
            result.latency.p50 - base.latency.p50,
            [saved(result.latency.p50, base.latency.p50), saved(result.long_ms, base.long_ms)],
        )
        for name, result in without.items()
    ]
    print()
    draw("Saves, ms", ["p50", "long"], sorted(rows, key=lambda row: -row.value))


def _show_models(by_model: dict[str, Result]) -> None:
    rows = [
        Row(name, result.latency.p50, [f"{result.latency.p50:,.0f}", f"{result.latency.p90:,.0f}"])
        for name, result in by_model.items()
    ]
    draw("Model, ms", ["p50", "p90"], sorted(rows, key=lambda row: row.value))
