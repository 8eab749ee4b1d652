"""Tells a closed terminal from a request to reload. Both arrive as SIGHUP."""

import asyncio
import os
import signal

POLL_S = 0.5


class ControllingTerminal:
    """Make it at the very start: it also has SIGHUP ignored until the daemon can handle one."""

    def __init__(self) -> None:
        under_nohup = signal.signal(signal.SIGHUP, signal.SIG_IGN) == signal.SIG_IGN
        self._is_watched = _is_open() and not under_nohup

    def has_closed(self) -> bool:
        return self._is_watched and not _is_open()

    async def wait_until_closed(self) -> None:
        """Some terminals send the signal before they close, and a shell may not pass it on."""
        if not self._is_watched:
            await asyncio.Event().wait()
        while not self.has_closed():  # noqa: ASYNC110 (nothing signals it reliably)
            await asyncio.sleep(POLL_S)


def _is_open() -> bool:
    try:
        os.close(os.open("/dev/tty", os.O_RDONLY | os.O_NONBLOCK))
    except OSError:
        return False
    return True
