"""The `voiced` command. Each command is a module in `commands`, with `add_arguments` and `run`."""

import sys

from voiced.cli import control
from voiced.errors import VoicedError


def main() -> int:
    argv = sys.argv[1:]
    if len(argv) == 1 and argv[0] in control.COMMANDS:  # a key moved: no time to load a parser
        try:
            control.send(argv[0])
        except VoicedError as error:
            from voiced.text import printable

            print(f"voiced: {printable(str(error))}", file=sys.stderr)
            return error.exit_status
        return 0

    from voiced.cli.dispatch import run_and_exit

    return run_and_exit(argv)
