"""The `voiced` command. Each command is a module here with `add_arguments` and `run`."""

import sys


def main() -> int:
    from voiced.cli.dispatch import dispatch

    return dispatch(sys.argv[1:])
