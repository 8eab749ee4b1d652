"""Text that is given to a command, on its command line or standard input."""

import os
import stat
import sys

from voiced import documents
from voiced.cli import standard_streams
from voiced.errors import UsageError

LONGEST_TEXT = 200_000


def read_text(words: list[str]) -> str:
    return _read_stdin() if words == ["-"] else _checked(" ".join(words))


def read_piped(from_terminal: bool) -> str:
    """What is piped in or redirected, however late. A terminal is read only on request."""
    if sys.stdin and sys.stdin.isatty():
        return _read_stdin() if from_terminal else ""
    if not standard_streams.is_readable():
        return ""
    text = _read_stdin("Waiting for the end of standard input; --no-stdin leaves it out.")
    is_device = stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode)  # such as /dev/null
    if not (text.strip() or is_device):
        print("voiced: Standard input was empty, so nothing is attached.", file=sys.stderr)
    return text


def decoded(data: bytes) -> str:
    return _checked(data.decode("utf-8-sig", "surrogateescape"))


def _read_stdin(notice: str = "Waiting for the end of standard input.") -> str:
    if not standard_streams.is_readable():
        return ""
    if sys.stdin.isatty():
        notice = "Type the text, and end it with Ctrl-D."
    limit = 4 * LONGEST_TEXT + 4
    data = standard_streams.read(limit, notice)
    if not documents.is_pdf(data):
        return decoded(data)
    if len(data) == limit:
        data += standard_streams.read(documents.LARGEST_PDF, notice)
    return _checked(documents.pdf_text(data, "Standard input"))


def _checked(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise UsageError(f"The text has over {LONGEST_TEXT:,} characters; give it in parts.")
    if any(char == "\0" or "\udc80" <= char <= "\udcff" for char in set(text)):
        raise UsageError("The text is not UTF-8; convert it first, for example with iconv.")
    return text.replace("\r\n", "\n")
