"""Results go to standard output, as text or as one JSON object a line."""

import argparse
import json
import sys
from collections.abc import Mapping

from voiced.errors import VoicedError
from voiced.text import printable


def add_json_option(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")


def emit(args: argparse.Namespace, result: Mapping[str, object], text: str) -> None:
    print(json.dumps(result) if args.json else printable(text), flush=True)


def complain(error: VoicedError) -> int:
    """Returns the exit status."""
    print(f"voiced: {printable(str(error))}", file=sys.stderr)
    return error.exit_status
