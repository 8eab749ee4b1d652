"""`voiced copy`: the last reply, onto the clipboard."""

import argparse
import asyncio

from voiced.control import client
from voiced.desktop import clipboard
from voiced.errors import VoicedError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(args: argparse.Namespace) -> None:
    reply = client.request("last_reply")["text"]
    if not reply:
        raise VoicedError("There is no reply to copy; ask something first.")
    asyncio.run(clipboard.copy(reply))
