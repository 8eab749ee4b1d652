"""Logging to standard error, be that a terminal or the journal."""

import logging
import os
import sys
from typing import TextIO

from voiced.text import printable

_PRIORITIES = {logging.CRITICAL: 2, logging.ERROR: 3, logging.WARNING: 4, logging.INFO: 6}
_DEBUG_PRIORITY = 7


class _TerminalFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        level = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        return f"{self.formatTime(record, '%H:%M:%S')} {level}{printable(super().format(record))}"


class _JournalFormatter(logging.Formatter):
    """The journal makes an entry of each line, so each needs its priority."""

    def format(self, record: logging.LogRecord) -> str:
        priority = _PRIORITIES.get(record.levelno, _DEBUG_PRIORITY)
        lines = printable(super().format(record)).split("\n")
        return "\n".join(f"<{priority}>{line}" for line in lines)


def configure_logging(verbose: bool) -> None:
    """Libraries are heard only for errors: below that, some log addresses and what was said."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JournalFormatter() if is_journal(sys.stderr) else _TerminalFormatter())
    handler.addFilter(
        lambda record: record.name.partition(".")[0] == "voiced" or record.levelno >= logging.ERROR
    )
    logging.basicConfig(level=logging.ERROR, handlers=[handler], force=True)
    logging.getLogger("voiced").setLevel(logging.DEBUG if verbose else logging.INFO)
    logging.captureWarnings(True)


def is_journal(file: TextIO) -> bool:
    """Terminals inherit JOURNAL_STREAM too, so it counts only if it names this very stream."""
    if "JOURNAL_STREAM" not in os.environ:
        return False
    stream = os.fstat(file.fileno())
    return os.environ["JOURNAL_STREAM"] == f"{stream.st_dev}:{stream.st_ino}"
