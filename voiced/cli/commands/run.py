"""`voiced run`: the daemon, in the foreground."""

import argparse
from collections.abc import Callable

from voiced.cli.running import run_to_end
from voiced.config import Settings, load
from voiced.control.lock import single_instance
from voiced.service.hangup import ControllingTerminal
from voiced.state_folder import StateLock


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--verbose", action="store_true", help="log details")


def run(args: argparse.Namespace) -> None:
    tty = ControllingTerminal()
    with single_instance(), StateLock() as state_lock:
        run_to_end(_serve(lambda: load(args.config), tty, state_lock), verbose=args.verbose)


async def _serve(
    load_settings: Callable[[], Settings], tty: ControllingTerminal, state_lock: StateLock
) -> None:
    from voiced.service.daemon import Daemon  # slow to import, so after any refusal

    await Daemon(load_settings, tty, state_lock).run()
