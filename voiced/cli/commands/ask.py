"""`voiced ask`: a typed turn, in the daemon if one runs on the settings that were given."""

import argparse
import asyncio
import sys
from contextlib import AsyncExitStack, suppress
from dataclasses import asdict, replace
from pathlib import Path

from voiced.cli import approval, options, turns
from voiced.cli.output import add_json_option, emit
from voiced.cli.running import run_to_end
from voiced.cli.typed_text import read_piped, read_text
from voiced.control import client, remote_turn
from voiced.desktop import clipboard
from voiced.errors import OtherSettingsError, UsageError, VoicedError
from voiced.events import ApprovalEnded, ApprovalRequested, Token, TurnEnded
from voiced.request import TurnOptions
from voiced.text import printable

MAX_IMAGES = 4

_ANSWER_SETTINGS = ("llm", "profiles", "tools", "reply_cache", "speed")
_EVENTS = ["Token", "ApprovalRequested", "ApprovalEnded"]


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
        help="attach standard input, even a terminal; or never",
    )
    options.add_arguments(parser)
    add_json_option(parser)


def run(args: argparse.Namespace) -> None:
    text = read_text(args.text).strip()
    if not text:
        raise UsageError("There is no question; give some text.")
    run_to_end(turns.failing_on_signals(_answer(text, _turn_options(args), args)))


def _turn_options(args: argparse.Namespace) -> TurnOptions:
    if len(args.image) + args.screenshot > MAX_IMAGES:
        raise UsageError(f"There are over {MAX_IMAGES} images; ask about fewer at a time.")
    if args.copy:
        clipboard.check()
    chosen = replace(options.from_arguments(args), silent=args.silent)
    if args.image:
        from voiced.desktop import images

        chosen = replace(chosen, images=tuple(map(images.read, args.image)))
    if args.text != ["-"] and args.stdin is not False:
        chosen = replace(chosen, attachment=read_piped(from_terminal=bool(args.stdin)))
    return chosen


async def _answer(text: str, chosen: TurnOptions, args: argparse.Namespace) -> None:
    chosen = await options.with_desktop(chosen, args)
    try:
        report = await _ask_daemon(text, chosen, args)
    except client.NoDaemonError, OtherSettingsError:
        report = await _ask_here(text, chosen, args)
    emit(args, asdict(report), "")
    if report.truncated:
        raise VoicedError("The reply was cut short at its length limit; raise llm.max_tokens.")
    turns.require_whole(report)
    if args.copy and report.reply:
        await clipboard.copy(report.reply)


async def _ask_daemon(text: str, chosen: TurnOptions, args: argparse.Namespace) -> TurnEnded:
    used = _ANSWER_SETTINGS if chosen.silent else (*_ANSWER_SETTINGS, *turns.SPEECH_SETTINGS)
    async with remote_turn.start(
        "ask",
        text=text,
        silent=chosen.silent,
        only=_EVENTS,
        settings=options.given_settings(args.config, used),
        **client.option_fields(chosen),
    ) as turn:
        # With no terminal, the call can still be approved by `voiced confirm` or a notification.
        return await _follow(turn, args, asks_approval=approval.can_ask())


async def _ask_here(text: str, chosen: TurnOptions, args: argparse.Namespace) -> TurnEnded:
    from voiced.config import load
    from voiced.desktop.host import HostDesktop
    from voiced.engine import Engine
    from voiced.session.session import Session

    async with AsyncExitStack() as stack:
        engine = await stack.enter_async_context(Engine(load(args.config), keep_alive=False))
        session = Session(
            engine,
            audio_in=None,
            audio_out=None if chosen.silent else "default",
            first_profile=chosen.profile,
            desktop=HostDesktop(),
        )
        await stack.enter_async_context(session)
        if not chosen.silent:
            await stack.enter_async_context(turns.speaker_reserved(session.stop))
        report = await _follow(session.ask(text, chosen), args, asks_approval=True)
        if alerts := session.timers or session.alarms:
            raise VoicedError(
                f"That {alerts[0].kind} cannot ring, because no daemon runs on these settings; "
                "start `voiced run`."
            )
        return report


async def _follow(
    turn: turns.AnyTurn, args: argparse.Namespace, *, asks_approval: bool
) -> TurnEnded:
    """Print the reply as it comes, and put its tool calls to the terminal."""
    prints_to_terminal = sys.stdout.isatty() and not args.json
    prompt: asyncio.Task[None] | None = None
    try:
        async for event in turn.events():
            match event:
                case Token(text) if not args.json:
                    print(printable(text), end="", flush=True)
                case ApprovalRequested(call_id, read_back) if asks_approval:
                    unseen = "" if prints_to_terminal else read_back
                    prompt = asyncio.create_task(_decide(turn, call_id, unseen))
                case ApprovalEnded() if prompt:
                    prompt.cancel()
                    await asyncio.wait([prompt])
    finally:
        if prompt:
            prompt.cancel()
    assert isinstance(event, TurnEnded)
    return event


async def _decide(turn: turns.AnyTurn, call_id: str, read_back: str) -> None:
    decide = turn.approve if await approval.ask(read_back) else turn.decline
    with suppress(VoicedError):  # the key was quicker, and the turn's own events tell the rest
        await decide(call_id)
