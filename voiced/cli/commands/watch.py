"""voiced watch: the conversation, live, until q or Ctrl-C."""

import argparse
import os
import select
import signal
import sys
import termios
import threading
import tty
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress

from rich.live import Live

from voiced.cli.commands.status import until_reader_leaves
from voiced.cli.output import add_json_option, emit
from voiced.cli.watch_view import View
from voiced.control import client
from voiced.errors import UsageError
from voiced.foreground import in_foreground

_STDIN = 0
_POLL_S = 0.2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_json_option(parser)


def run(args: argparse.Namespace) -> None:
    if args.json:
        with until_reader_leaves():
            for event in client.follow():
                emit(args, event, "")
        return
    if not sys.stdout.isatty():
        raise UsageError("The live view needs a terminal; use `voiced watch --json`.")
    view = View()
    with Live(view, screen=True, refresh_per_second=10):
        if not in_foreground(_STDIN):
            _follow(view)
        failure = _follow_in_background(view)
        with _single_keys():
            while not failure.done() and not _quit_is_pressed():
                pass
        if failure.done():
            failure.result()


def _follow(view: View) -> None:
    """Never returns, but may raise."""
    for event in client.follow():
        view.update(event)


def _follow_in_background(view: View) -> Future[None]:
    failure: Future[None] = Future()

    def follow() -> None:
        try:
            _follow(view)
        except Exception as error:
            failure.set_exception(error)

    threading.Thread(target=follow, daemon=True).start()
    return failure


@contextmanager
def _single_keys() -> Iterator[None]:
    """Keys arrive without Enter and are not echoed, also after Ctrl-Z and `fg`."""
    original = termios.tcgetattr(_STDIN)
    handler = signal.signal(signal.SIGCONT, lambda *_: tty.setcbreak(_STDIN, termios.TCSANOW))
    try:
        tty.setcbreak(_STDIN, termios.TCSANOW)
        yield
    finally:
        signal.signal(signal.SIGCONT, handler)
        with suppress(termios.error):  # the terminal has been closed
            termios.tcsetattr(_STDIN, termios.TCSANOW, original)


def _quit_is_pressed() -> bool:
    """Waits a moment for a key. A closed terminal counts too."""
    if not select.select([_STDIN], [], [], _POLL_S)[0]:
        return False
    keys = os.read(_STDIN, 1024)
    return not keys or (b"q" in keys.lower() and b"\x1b" not in keys)  # F2 sends ESC O Q
