import os

from voiced.llm.cache.snapshots import Snapshots
from voiced.llm.providers.embedded import context_for


def keep(snapshots, key, size, age=0):
    snapshots.draft.write_bytes(key.encode() * size)
    os.utime(snapshots.draft, (1e9 - age, 1e9 - age))
    snapshots.keep_draft(key)


def test_the_least_recently_used_make_room(tmp_path):
    snapshots = Snapshots(tmp_path, 250)
    keep(snapshots, "a", 100, age=2)
    keep(snapshots, "b", 100, age=1)
    snapshots.find("a")
    keep(snapshots, "c", 100)
    keep(snapshots, "d", 300)
    assert sorted(file.name[0] for file in tmp_path.iterdir()) == ["a", "c"]


def test_a_changed_byte_is_noticed(tmp_path):
    snapshots = Snapshots(tmp_path, 250)
    keep(snapshots, "a", 100)
    (tmp_path / snapshots.find("a")).write_bytes(b"a" * 99 + b"b")
    assert snapshots.find("a") is None


def test_the_context_follows_free_memory():
    assert [context_for(gigabytes << 30, "f16") for gigabytes in (0, 2, 64)] == [2048, 4096, 8192]
    assert context_for(2 << 30, "q4_0") == 8192
