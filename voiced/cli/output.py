"""Results go to standard output, as text or as one JSON object a line."""

import argparse
import json
from collections.abc import Mapping

from voiced.text import printable


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")


def emit(args: argparse.Namespace, result: Mapping[str, object], text: str) -> None:
    print(json.dumps(result) if args.json else printable(text), flush=True)
