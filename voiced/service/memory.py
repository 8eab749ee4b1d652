"""Collects garbage and gives memory back while nobody is waiting."""

import asyncio
import ctypes
import gc
from typing import NoReturn

from voiced.events import Bus
from voiced.session.conversation import Conversation

LULL_S = 2.0


def tidy_after_loading() -> None:
    """Also spares every later collection a walk through all that was imported."""
    gc.unfreeze()
    _tidy()
    gc.freeze()


async def tidy_between_turns(conversation: Conversation, bus: Bus) -> NoReturn:
    """A resampler is in a reference cycle, so only a collection ends its threads."""
    while True:
        await bus.until(lambda: conversation.is_busy)
        await bus.until(lambda: not conversation.is_busy)
        await asyncio.sleep(LULL_S)
        if not conversation.is_busy:
            _tidy()


def _tidy() -> None:
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # glibc's own
        trim(0)
