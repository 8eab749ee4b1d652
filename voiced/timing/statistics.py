"""The timings of past turns, in a bounded SQLite file that holds nothing that was said."""

import logging
import sqlite3
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any, Self

from voiced import paths
from voiced.errors import VoicedError
from voiced.events import Event, TurnEnded
from voiced.timing.stages import STAGES

log = logging.getLogger(__name__)

FORMAT = 1
MAX_TURNS = 100_000
TIMINGS = ("latency", *STAGES)  # in milliseconds; NULL where a turn had no such stage
_COLUMNS = ("time", "model", "cache", "cause", "stored", *TIMINGS)


def _file() -> Path:
    return paths.state_dir() / "statistics.sqlite"


class Statistics:
    """Records turns on a thread of its own. A failure to record never disturbs one."""

    def __enter__(self) -> Self:
        self._thread = ThreadPoolExecutor(1, "statistics")
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.shutdown()

    def observe(self, event: Event) -> None:
        if isinstance(event, TurnEnded):
            heard = event.latency_ms is not None
            timings = [event.stages.get(stage) if heard else None for stage in STAGES]
            about = time.time(), event.model, event.cache, event.cache_cause, event.stored
            self._thread.submit(_record, (*about, event.latency_ms, *timings))


def read(columns: str, since: float, rest: str = "") -> list[Any]:
    """Rows of the turns since a time; `columns` and `rest` are SQL of our own."""
    try:
        if not _file().exists():
            return []
        with closing(_connect()) as database:
            query = f"SELECT {columns} FROM turns WHERE time >= ? {rest}"
            return database.execute(query, [since]).fetchall()
    except sqlite3.Error as error:
        raise VoicedError(f"Cannot read {_file()} ({error}); move it away.") from None
    except OSError as error:
        raise VoicedError(
            f"Cannot open {error.filename} ({error.strerror}); check its permissions."
        ) from None


def append(rows: Sequence[Sequence[object]]) -> None:
    with closing(_connect()) as database, database:
        database.executemany(f"INSERT INTO turns VALUES ({','.join('?' * len(_COLUMNS))})", rows)
        database.execute(
            "DELETE FROM turns WHERE rowid <= (SELECT max(rowid) FROM turns) - ?", [MAX_TURNS]
        )


def _record(row: Sequence[object]) -> None:
    try:
        try:
            append([row])
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname not in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                raise
            log.warning("The statistics were damaged, and are now in %s", paths.set_aside(_file()))
            append([row])
    except (sqlite3.Error, OSError, VoicedError) as error:
        log.warning("This turn is missing from the statistics: %s", error)


def _connect() -> sqlite3.Connection:
    _file().touch(mode=0o600)
    database = sqlite3.connect(_file())
    try:
        [version] = database.execute("PRAGMA user_version").fetchone()
        if version > FORMAT:
            raise VoicedError(f"{_file()} comes from a newer voiced; upgrade, or move it away.")
        if not version:
            database.execute(f"CREATE TABLE IF NOT EXISTS turns ({', '.join(_COLUMNS)})")
            database.execute(f"PRAGMA user_version = {FORMAT}")
    except BaseException:
        database.close()
        raise
    return database
