"""The timings of past turns, in a bounded SQLite file that holds nothing that was said."""

import logging
import sqlite3
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

from voiced import paths
from voiced.database import transact
from voiced.errors import VoicedError
from voiced.events import Event, TurnEnded
from voiced.metrics.stages import STAGES

log = logging.getLogger(__name__)

MAX_TURNS = 100_000
TIMINGS = ("latency", *STAGES)  # in milliseconds; NULL where a turn had no such stage
_COLUMNS = ("time", "model", "cache", "cause", "stored", *TIMINGS, "cut_in")
MIGRATIONS = (
    f"CREATE TABLE IF NOT EXISTS turns ({', '.join(_COLUMNS[:-1])})",
    "ALTER TABLE turns ADD COLUMN cut_in",
)


def _file() -> Path:
    return paths.state_dir() / "statistics.sqlite"


class Statistics:
    """Records turns on a thread of its own. A failure to record never disturbs a turn."""

    def __enter__(self) -> Self:
        self._thread = ThreadPoolExecutor(1, "statistics")
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.shutdown()

    def observe(self, event: Event) -> None:
        if isinstance(event, TurnEnded):
            heard = event.latency_ms is not None
            timings = [event.stages.get(stage) if heard else None for stage in STAGES]
            details = (time.time(), event.model, event.cache, event.cache_cause, event.stored)
            self._thread.submit(_record, (*details, event.latency_ms, *timings, event.cut_in))


def read(columns: str, since: float, rest: str = "") -> list[Any]:
    """Rows of the turns since a time; `columns` and `rest` are SQL of our own."""
    query = f"SELECT {columns} FROM turns WHERE time >= ? {rest}"
    return _transact(lambda database: database.execute(query, [since]).fetchall())


def append(rows: Sequence[Sequence[object]]) -> None:
    def insert(database: sqlite3.Connection) -> None:
        database.executemany(f"INSERT INTO turns VALUES ({','.join('?' * len(_COLUMNS))})", rows)
        database.execute(
            "DELETE FROM turns WHERE rowid <= (SELECT max(rowid) FROM turns) - ?", [MAX_TURNS]
        )

    _transact(insert)


def _record(row: Sequence[object]) -> None:
    try:
        append([row])
    except VoicedError as error:
        log.warning("This turn is missing from the statistics. %s", error)


def _transact[Result](work: Callable[[sqlite3.Connection], Result]) -> Result:
    return transact(_file(), MIGRATIONS, work)
