"""`voiced run`: the daemon, in the foreground."""

import argparse

from voiced.cli.running import run_to_end
from voiced.config import load
from voiced.control.server import single_instance


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--verbose", action="store_true", help="log details")


def run(args: argparse.Namespace) -> None:
    with single_instance():
        from voiced.service.daemon import Daemon  # slow to import, so after any refusal

        run_to_end(Daemon(lambda: load(args.config)).run(), verbose=args.verbose)
