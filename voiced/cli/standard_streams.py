"""Standard input and output as the data of a command."""

import fcntl
import os
import select
import sys
import time
from pathlib import Path

from voiced.errors import VoicedError

NOTICE_AFTER_S = 2.0


def path_or_dash(argument: str) -> Path | str:
    """Keeps "-" a string, so that it differs from a file given as "./-"."""
    return argument if argument == "-" else Path(argument)


def is_readable() -> bool:
    """False if standard input is closed, or open for writing only, as nohup leaves it."""
    if not sys.stdin:
        return False
    try:
        return fcntl.fcntl(sys.stdin, fcntl.F_GETFL) & os.O_ACCMODE != os.O_WRONLY
    except OSError:
        return False


def read(limit: int, notice: str) -> bytes:
    """Standard input up to its end or `limit` bytes, however long that takes.

    If it takes long, `notice` is printed on standard error.
    """
    notice_at: float | None = time.monotonic() + NOTICE_AFTER_S
    data = bytearray()
    while len(data) < limit:
        timeout = None if notice_at is None else max(notice_at - time.monotonic(), 0)
        # Waiting here also serves a descriptor that the caller left non-blocking.
        if not select.select([sys.stdin], [], [], timeout)[0]:
            print(f"voiced: {notice}", file=sys.stderr)
            notice_at = None
            continue
        try:
            block = os.read(sys.stdin.fileno(), limit - len(data))
        except OSError as error:
            raise VoicedError(
                f"Cannot read standard input: {error.strerror}; give a file or a pipe."
            ) from None
        if not block:
            break
        data += block
    return bytes(data)
