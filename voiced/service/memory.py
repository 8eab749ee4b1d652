"""Collects garbage and gives memory back while nobody is waiting."""

import asyncio
import ctypes
import gc
from collections.abc import Callable
from typing import NoReturn

from voiced.session.session import Session

IDLE_S = 2.0


def collect_after_loading() -> None:
    """Also spares every later collection a walk through all that was imported."""
    gc.unfreeze()
    _collect()
    gc.freeze()


async def collect_between_turns(session: Session) -> NoReturn:
    """A resampler is in a reference cycle, so only a collection ends its threads."""
    while True:
        await session.bus.until(lambda: session.is_busy)
        await session.bus.until(lambda: not session.is_busy)
        await asyncio.sleep(IDLE_S)
        if not session.is_busy:
            _collect()


async def collect_after(
    used: asyncio.Event, is_busy: Callable[[], bool] = lambda: False
) -> NoReturn:
    """The same for remote clients. While `is_busy`, the end of that turn will collect."""
    while True:
        await used.wait()
        await asyncio.sleep(IDLE_S)
        used.clear()
        if not is_busy():
            _collect()


def _collect() -> None:
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # glibc's own
        trim(0)
