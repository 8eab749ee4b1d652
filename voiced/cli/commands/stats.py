"""`voiced stats`: how quick past turns were, how often voiced cut in, and what the caches did."""

import argparse
from dataclasses import asdict
from datetime import date, datetime, time, timedelta
from itertools import groupby

from voiced.cli.bars import Row, draw, draw_latency
from voiced.cli.counts import up_to
from voiced.cli.output import add_json_option, emit
from voiced.metrics.summary import Day, Summary, summarise
from voiced.text import printable

_MOST_DAYS_SHOWN = 31  # beyond that, months
_COLOURS = {"hit": "green", "miss": "yellow", "cold": "red", "waited": "green", "cut_in": "red"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--days", type=up_to(3650), default=14, metavar="N", help="with today; default: 14"
    )
    add_json_option(parser)


def run(args: argparse.Namespace) -> None:
    first_day = date.today() - timedelta(args.days - 1)
    summary = summarise(datetime.combine(first_day, time()).timestamp())
    noun = "turn" if summary.turns == 1 else "turns"
    count = f"{summary.turns:,} {noun} since {first_day}"
    text = count if summary.turns else f"No turns since {first_day}; the daemon records them."
    emit(args, {"since": str(first_day), **asdict(summary)}, text)
    if summary.turns and not args.json:
        _show(summary)


def _show(summary: Summary) -> None:
    if summary.milliseconds:
        print()
        draw_latency(summary.milliseconds, "p50", "p90", "p99")
    _show_shares("End of turn", summary.turn_ends)
    _show_shares("Prompt cache", summary.prompt_cache)
    for cause, count in summary.miss_causes.items():
        print(f"  {count:,} missed: {printable(cause) or 'no known cause'}")
    _show_shares("Reply cache", summary.reply_cache)
    _show_cold_loads(summary.days)


def _show_shares(title: str, counts: dict[str, int]) -> None:
    """Turns whose outcome is unknown are no part of a rate."""
    known = {outcome: count for outcome, count in counts.items() if outcome in _COLOURS}
    if total := sum(known.values()):
        rows = [
            Row(name.replace("_", " "), n, [f"{n / total:.1%}", f"{n:,}"], _COLOURS[name])
            for name, n in known.items()
        ]
        print()
        draw(title, ["share", "turns"], rows, total)


def _show_cold_loads(days: list[Day]) -> None:
    print()
    if not any(day.cold for day in days):
        print("No turn waited for the model to load.")
        return
    length = len("2027-01-31" if len(days) <= _MOST_DAYS_SHOWN else "2027-01")
    rows = []
    for period, within in groupby(days, lambda day: day.date[:length]):
        cold, turns = map(sum, zip(*((day.cold, day.turns) for day in within), strict=True))
        rows.append(Row(period, cold, [f"{cold:,}", f"{turns:,}"], _COLOURS["cold"]))
    draw("Cold loads", ["cold", "turns"], rows)
