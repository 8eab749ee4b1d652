"""The space bar as the key, when the daemon runs in a terminal."""

import asyncio
import logging
import math
import os
import signal
import termios
import tty
from contextlib import suppress

from voiced.control.controls import Controls
from voiced.errors import VoicedError

log = logging.getLogger(__name__)

STDIN = 0
FIRST_REPEAT_WITHIN = 0.75  # desktops start repeating after 0.25 to 0.66 s
NEXT_REPEAT_WITHIN = 0.15


class SpaceBar:
    """A terminal reports no release. So a tap toggles, and a hold ends when its repeats do."""

    def __init__(self, controls: Controls) -> None:
        self._controls = controls
        self._last = -math.inf
        self._patience = 0.0
        self._hold: asyncio.TimerHandle | None = None
        self._tap: asyncio.TimerHandle | None = None

    def typed(self) -> None:
        loop = asyncio.get_running_loop()
        now = loop.time()
        gap, self._last = now - self._last, now
        if gap > self._patience:
            self._patience = FIRST_REPEAT_WITHIN
            if self._controls.status()["state"] == "confirming":  # only a tap allows a call
                self._tap = loop.call_later(FIRST_REPEAT_WITHIN, self._confirm)
            else:
                self._toggle(now)
            return
        if self._tap:
            self._tap.cancel()
            self._tap = None
            self._controls.stop()
            self._toggle(now)
        if self._hold:
            self._hold.cancel()
        if self._patience == NEXT_REPEAT_WITHIN:
            self._hold = loop.call_later(NEXT_REPEAT_WITHIN, self._let_go)
        self._patience = NEXT_REPEAT_WITHIN

    def _confirm(self) -> None:
        self._tap = None
        with suppress(VoicedError):  # the call has given up waiting
            self._controls.confirm()

    def _let_go(self) -> None:
        if self._controls.status()["state"] == "listening":
            self._toggle(self._last)

    def _toggle(self, at: float) -> None:
        try:
            self._controls.toggle(at)
        except VoicedError as error:
            log.warning("%s", error)


async def space_bar(controls: Controls) -> None:
    """Runs until cancelled; returns at once unless standard input is a foreground terminal."""
    if not _in_foreground():
        return
    loop = asyncio.get_running_loop()
    bar = SpaceBar(controls)
    original = termios.tcgetattr(STDIN)

    def read() -> None:
        typed = os.read(STDIN, 1024) if _in_foreground() else b""
        if not typed:
            loop.remove_reader(STDIN)
        elif b" " in typed:
            bar.typed()

    def take() -> None:
        if _in_foreground():
            tty.setcbreak(STDIN, termios.TCSANOW)
            loop.add_reader(STDIN, read)

    def give_back() -> None:
        loop.remove_reader(STDIN)
        if _in_foreground():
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


def _in_foreground() -> bool:
    """A background process that touches its terminal is stopped by the kernel."""
    try:
        return os.tcgetpgrp(STDIN) == os.getpgrp()
    except OSError:
        return False
