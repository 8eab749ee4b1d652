"""Tells the user about downloads, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeRemainingColumn

from voiced.text import printable

_PLAIN_STEPS = 4
_WORTH_SHOWING = 5_000_000

# One display for all threads, since several models may be on their way at once.
_bars = Progress(
    TextColumn("{task.description:.36}", markup=False),
    BarColumn(bar_width=20),
    DownloadColumn(),
    TimeRemainingColumn(),
    console=Console(stderr=True),
    transient=True,
    redirect_stdout=False,
    redirect_stderr=False,  # these would replace the whole process's streams
)


def report(line: str) -> None:
    text = f"voiced: {printable(line)}"
    if _bars.live.is_started:
        _bars.console.out(text, highlight=False)  # above the bars
    else:
        sys.stderr.write(f"{text}\n")
        sys.stderr.flush()


@contextmanager
def track(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with the bytes done: a bar on a terminal, else a few lines."""
    if total < _WORTH_SHOWING:
        yield lambda done: None
    elif sys.stderr.isatty():
        task = _bars.add_task(printable(label), total=total)
        _bars.start()
        try:
            yield lambda done: _bars.update(task, completed=done)
        finally:
            _bars.remove_task(task)
            if not _bars.tasks:
                _bars.stop()
    else:
        shown = 0

        def show(done: int) -> None:
            nonlocal shown
            if (step := done * _PLAIN_STEPS // total) > shown:
                shown = step
                report(f"{label}: {done / total:.0%} of {total / 1e6:.0f} MB")

        yield show
