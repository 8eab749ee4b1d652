import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from voiced import paths
from voiced.events import Transcript, TurnEnded
from voiced.metrics import statistics

TURN = TurnEnded("my secret", "your secret", 130, 40, {"pause": 30, "output": 100})


@pytest.fixture
def file():
    return paths.state_dir() / "statistics.sqlite"


def record(*events):
    with statistics.Statistics() as recorder:
        for event in events:
            recorder.observe(event)


def test_only_timings_are_kept_and_only_for_their_owner(file):
    record(Transcript("secret"), TURN, replace(TURN, latency_ms=None))
    assert statistics.read("latency, pause, transcribe", 0) == [(130, 30, None), (None,) * 3]
    assert b"secret" not in file.read_bytes()
    assert list(file.parent.iterdir()) == [file]
    assert (file.stat().st_mode | file.parent.stat().st_mode) & 0o077 == 0


def test_the_oldest_turns_make_room(monkeypatch):
    monkeypatch.setattr(statistics, "MAX_TURNS", 3)
    record(*(replace(TURN, latency_ms=ms) for ms in range(5)))
    assert statistics.read("latency", 0) == [(2,), (3,), (4,)]


@pytest.mark.parametrize("kept", [0, 100, 4096])
def test_a_damaged_file_is_set_aside(file, kept):
    record(TURN, TURN)
    file.write_bytes(damaged := file.read_bytes()[:kept].ljust(8192, b"\xff"))
    assert statistics.read("latency", 0) == []
    record(TURN)
    assert statistics.read("latency", 0) == [(130,)]
    assert [aside.read_bytes() for aside in file.parent.glob("*.damaged-*")] == [damaged]


def test_a_full_disk_costs_only_that_turn(monkeypatch, caplog):
    def connect_without_room(file, connect=sqlite3.connect):
        database = connect(file)
        database.execute("PRAGMA max_page_count = 1")  # that is, no more than it has
        return database

    record(TURN)
    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", connect_without_room)
        record(replace(TURN, latency_ms=1, model="m" * 9000))
    record(TURN)
    assert "disk is full" in caplog.text
    assert statistics.read("latency", 0) == [(130,), (130,)]


def write_version_1(file):
    with closing(sqlite3.connect(file)) as database:
        database.executescript("""
            CREATE TABLE turns (time, model, cache, cause, stored, latency,
                pause, transcribe, first_token, first_words, end_of_turn, output);
            INSERT INTO turns VALUES (5, 'smol', 'miss', 'new', 0, 21, 1, 2, 3, 4, 5, 6);
            PRAGMA user_version = 1;
        """)


def test_version_1_opens_whole(file):
    write_version_1(file)
    record(replace(TURN, cut_in=True))
    old, _ = statistics.read("*", 0)
    assert old == (5, "smol", "miss", "new", 0, 21, 1, 2, 3, 4, 5, 6, None)
    assert statistics.read("latency, output, cut_in", 0) == [(21, 6, None), (130, 100, 1)]


def test_a_migration_that_fails_leaves_the_file_as_it_was(file, monkeypatch):
    write_version_1(file)
    with monkeypatch.context() as patch:
        patch.setattr(statistics, "MIGRATIONS", (*statistics.MIGRATIONS, "DROP TABLE absent"))
        record(TURN)
    assert statistics.read("latency, cut_in", 0) == [(21, None)]


def test_a_newer_format_is_left_alone(file, caplog):
    with closing(sqlite3.connect(file)) as database:
        database.execute(f"PRAGMA user_version = {len(statistics.MIGRATIONS) + 1}")
    before = file.read_bytes()
    record(TURN)
    assert "newer voiced" in caplog.text
    assert file.read_bytes() == before
