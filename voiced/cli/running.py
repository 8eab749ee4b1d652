"""Runs a command's asynchronous work."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from voiced.service.journal import configure_logging


def run_to_end[Result](work: Coroutine[Any, Any, Result], *, verbose: bool = False) -> Result:
    """Unlike `asyncio.run`, this does not then wait for threads: one may be in a long download."""
    configure_logging(verbose)
    return asyncio.Runner().run(work)
