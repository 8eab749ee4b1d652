"""An argument that is a whole number within bounds."""

import argparse
from collections.abc import Callable


def up_to(most: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if text.isdecimal() and 1 <= int(text) <= most:
            return int(text)
        raise argparse.ArgumentTypeError(f"give a whole number from 1 to {most}")

    return count
