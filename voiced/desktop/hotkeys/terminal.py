"""The space bar as the key, when the daemon runs in a terminal."""

import asyncio
import logging
import math
import os
import signal
import termios
import tty
from contextlib import suppress

from voiced.foreground import in_foreground
from voiced.session.session import Session

log = logging.getLogger(__name__)

STDIN = 0
FIRST_REPEAT_WITHIN = 0.75  # desktops start repeating after 0.25 to 0.66 s
NEXT_REPEAT_WITHIN = 0.15


class SpaceBar:
    """A terminal reports no release. So a tap toggles, and a hold ends when its repeats do."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._last = -math.inf
        self._repeat_within = 0.0
        self._hold: asyncio.TimerHandle | None = None
        self._tap: asyncio.TimerHandle | None = None

    def typed(self) -> None:
        loop = asyncio.get_running_loop()
        now = loop.time()
        gap = now - self._last
        self._last = now
        if gap > self._repeat_within:
            self._repeat_within = FIRST_REPEAT_WITHIN
            if self._session.awaits_tap:  # only a tap allows a call
                self._tap = loop.call_later(FIRST_REPEAT_WITHIN, self._approve)
            else:
                self._session.toggle(now)
            return
        if self._tap:
            self._tap.cancel()
            self._tap = None
            self._session.interrupt()
            self._session.toggle(now)
        if self._hold:
            self._hold.cancel()
        if self._repeat_within == NEXT_REPEAT_WITHIN:
            self._hold = loop.call_later(NEXT_REPEAT_WITHIN, self._let_go)
        self._repeat_within = NEXT_REPEAT_WITHIN

    def _approve(self) -> None:
        self._tap = None
        if self._session.awaits_tap:  # it may have timed out
            self._session.toggle()

    def _let_go(self) -> None:
        if self._session.state == "listening":
            self._session.toggle(self._last)


async def space_bar(session: Session) -> None:
    """Runs until cancelled; returns at once unless standard input is a foreground terminal."""
    if not in_foreground(STDIN):
        return
    loop = asyncio.get_running_loop()
    bar = SpaceBar(session)
    original = termios.tcgetattr(STDIN)

    def read() -> None:
        typed = os.read(STDIN, 1024) if in_foreground(STDIN) else b""
        if not typed:
            loop.remove_reader(STDIN)
        elif b" " in typed:
            bar.typed()

    def take() -> None:
        if in_foreground(STDIN):
            tty.setcbreak(STDIN, termios.TCSANOW)
            loop.add_reader(STDIN, read)

    def give_back() -> None:
        loop.remove_reader(STDIN)
        if in_foreground(STDIN):
            with suppress(termios.error):
                termios.tcsetattr(STDIN, termios.TCSANOW, original)

    def suspend() -> None:
        give_back()
        signal.raise_signal(signal.SIGSTOP)

    try:
        loop.add_signal_handler(signal.SIGTSTP, suspend)
        loop.add_signal_handler(signal.SIGCONT, take)
        take()
        log.info("Press the space bar to talk, and again when you are done")
        await loop.create_future()
    finally:
        loop.remove_signal_handler(signal.SIGTSTP)
        loop.remove_signal_handler(signal.SIGCONT)
        give_back()
