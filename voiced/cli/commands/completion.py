"""`voiced completion`: a script made from the real parsers. Pressing Tab then runs no Python."""

import argparse
from pathlib import Path

from voiced.cli.dispatch import COMMANDS, build_parser
from voiced.cli.options import voice_name
from voiced.cli.standard_streams import path_or_dash
from voiced.models import catalogue


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))


def run(args: argparse.Namespace) -> None:
    import shtab

    parser = build_parser(COMMANDS)
    for action in _actions(parser):
        if action.type in (Path, path_or_dash):
            vars(action)["complete"] = shtab.FILE
        if action.type is voice_name:
            action.choices = list(catalogue.entries("voice"))
    print(shtab.complete(parser, args.shell))


def _actions(parser: argparse.ArgumentParser) -> list[argparse.Action]:
    actions = list(parser._actions)
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            actions += [each for command in action.choices.values() for each in _actions(command)]
    return actions
