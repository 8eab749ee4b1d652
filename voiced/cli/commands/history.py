"""`voiced history`: the daemon's conversation so far, read from the file that it keeps."""

import argparse
import locale
import sys
from contextlib import suppress
from datetime import datetime

from voiced.cli.commands.status import until_reader_leaves
from voiced.cli.output import add_json_option, emit
from voiced.config.sections.profiles import DEFAULT
from voiced.llm.context import clock
from voiced.llm.context.history import Exchange, read_stored

_LABEL_WIDTH = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_json_option(parser)


def run(args: argparse.Namespace) -> None:
    histories = read_stored()
    if not histories:
        print("voiced: There is no conversation so far.", file=sys.stderr)
    with suppress(locale.Error):  # one that is not installed
        locale.setlocale(locale.LC_TIME, "")
    exchanges = [
        (name, exchange)
        for name, history in histories.items()
        for exchange in (*history.backlog, *history.exchanges)
    ]
    with until_reader_leaves():
        for name, history in histories.items():
            if history.summary:
                lines = [_heading("earlier", name), _labelled("summary", history.summary), ""]
                emit(args, {"conversation": name, "summary": history.summary}, "\n".join(lines))
        for name, exchange in sorted(exchanges, key=lambda pair: pair[1].at):
            _print(args, name, exchange)


def _print(args: argparse.Namespace, name: str, exchange: Exchange) -> None:
    at = _local_time(exchange.at)
    user = clock.without_note(exchange.user)
    reply = ("".join(round_.text for round_ in exchange.rounds) + exchange.reply).strip()
    calls = [
        {"name": call.name, "arguments": call.arguments, "result": result}
        for round_ in exchange.rounds
        for call, result in zip(round_.calls, round_.results, strict=False)
    ]
    lines = [
        _heading(f"{at:%x %X}" if at else "earlier", name),
        _labelled("you", "[image] " * len(exchange.images) + user),
        *(_labelled("tool", "{name} {arguments}\n{result}".format_map(call)) for call in calls),
        _labelled("voiced", f"{reply} [interrupted]".strip() if exchange.interrupted else reply),
        "",
    ]
    result = {
        "conversation": name,
        "time": at.isoformat(timespec="seconds") if at else None,
        "transcript": user,
        "images": len(exchange.images),
        "calls": calls,
        "reply": reply,
        "interrupted": exchange.interrupted,
    }
    emit(args, result, "\n".join(lines))


def _local_time(at: float) -> datetime | None:
    with suppress(OSError, OverflowError, ValueError):
        return datetime.fromtimestamp(at).astimezone() if at else None
    return None


def _heading(when: str, name: str) -> str:
    return when if name == DEFAULT else f"{when} ({name})"


def _labelled(label: str, text: str) -> str:
    """Further lines are indented, so that none can pass for a heading or a label."""
    return f"  {label}".ljust(_LABEL_WIDTH) + f"\n{' ' * _LABEL_WIDTH}".join(text.splitlines())
