"""Text that is given to a command, on its command line or standard input."""

import sys

from voiced.errors import UsageError

LONGEST_TEXT = 200_000


def read_text(words: list[str]) -> str:
    data = sys.stdin.buffer.read(4 * LONGEST_TEXT + 4) if words == ["-"] else None
    text = " ".join(words) if data is None else data.decode("utf-8-sig", "surrogateescape")
    if len(text) > LONGEST_TEXT:
        raise UsageError(f"The text has over {LONGEST_TEXT:,} characters; give it in parts.")
    if any(char == "\0" or "\udc80" <= char <= "\udcff" for char in set(text)):
        raise UsageError("The text is not UTF-8; convert it first, for example with iconv.")
    return text.replace("\r\n", "\n")
