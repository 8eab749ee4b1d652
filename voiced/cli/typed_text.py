"""Text that is given to a command, on its command line or standard input."""

import select
import sys

from voiced.errors import UsageError

LONGEST_TEXT = 200_000
PIPE_PATIENCE = 2.0


def read_text(words: list[str]) -> str:
    return _read_stdin() if words == ["-"] else _checked(" ".join(words))


def read_piped(patient: bool) -> str:
    """Programs hand down pipes that they never write to, so the wait for a first byte is short."""
    if not patient:
        if not sys.stdin or sys.stdin.isatty():
            return ""
        if not select.select([sys.stdin], [], [], PIPE_PATIENCE)[0]:
            print(
                f"voiced: Standard input stayed empty for {PIPE_PATIENCE:g} s and is left out; "
                "--stdin waits for it, and --no-stdin does not look.",
                file=sys.stderr,
            )
            return ""
    return _read_stdin()


def decoded(data: bytes) -> str:
    return _checked(data.decode("utf-8-sig", "surrogateescape"))


def _read_stdin() -> str:
    try:
        return decoded(sys.stdin.buffer.read(4 * LONGEST_TEXT + 4) if sys.stdin else b"")
    except OSError:  # nohup leaves it open for writing only
        return ""


def _checked(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise UsageError(f"The text has over {LONGEST_TEXT:,} characters; give it in parts.")
    if any(char == "\0" or "\udc80" <= char <= "\udcff" for char in set(text)):
        raise UsageError("The text is not UTF-8; convert it first, for example with iconv.")
    return text.replace("\r\n", "\n")
