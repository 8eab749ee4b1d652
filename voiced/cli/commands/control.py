"""release, stop, confirm, reset, mute and unmute, when they come with --help or --config."""

import argparse

from voiced.cli import control


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """They take none."""


def run(args: argparse.Namespace) -> None:
    control.send(args.command)
