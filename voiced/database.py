"""SQLite files that are their owner's alone, and whose failure costs no more than themselves."""

import logging
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from voiced import atomic, paths
from voiced.errors import VoicedError

log = logging.getLogger(__name__)

# Python's own complaint about text that is no UTF-8 has no name.
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", None)
_COMPANIONS = ("-journal", "-wal", "-shm", paths.DAMAGED)


def transact[Result](
    file: Path, migrations: Sequence[str], work: Callable[[sqlite3.Connection], Result]
) -> Result:
    """Run `work` as one transaction. A damaged file is set aside, and an empty one takes over.

    Each of the `migrations` is one statement, which takes the file to its next format version.
    """
    try:
        try:
            return _transact(file, migrations, work)
        except sqlite3.ProgrammingError:
            raise
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorname", None) not in _DAMAGE:
                raise
            log.warning("%s was damaged, and is now %s", file.name, paths.set_aside(file))
            return _transact(file, migrations, work)
    except (sqlite3.Error, OSError) as error:
        raise VoicedError(f"Cannot use {file} ({error}); check the disk.") from None


def erase(file: Path) -> None:
    """Remove the database with its journal and its damaged copies, or fail."""
    try:
        # Behind a link, the journal lies beside the target and a damaged copy beside the link.
        for each in {*atomic.namesakes(file), *atomic.namesakes(file.resolve())}:
            if each.name.removeprefix(file.name).startswith(_COMPANIONS):
                atomic.remove(each)
        atomic.remove(file)
    except OSError as error:
        raise VoicedError(
            f"Cannot erase {error.filename} ({error.strerror}); check its folder's permissions."
        ) from None


def _transact[Result](
    file: Path, migrations: Sequence[str], work: Callable[[sqlite3.Connection], Result]
) -> Result:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.touch(mode=0o600)
    with closing(sqlite3.connect(file)) as database, database:
        found = _version(database)
        if found > len(migrations):
            raise VoicedError(f"{file} comes from a newer voiced; upgrade, or move it away.")
        if found < len(migrations):
            _migrate(database, migrations)
        return work(database)


def _migrate(database: sqlite3.Connection, migrations: Sequence[str]) -> None:
    """All or nothing. The version is read again, since another process may have been quicker."""
    database.execute("PRAGMA auto_vacuum = FULL")  # a new file will shrink as rows are deleted
    with database:
        database.execute("BEGIN IMMEDIATE")
        for statement in migrations[_version(database) :]:
            database.execute(statement)
        database.execute(f"PRAGMA user_version = {len(migrations)}")


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])
