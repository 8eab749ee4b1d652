from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import TZPATH

import pytest

from voiced.skills import local_time
from voiced.skills.local_time import local_zone, spoken_time
from voiced.tts.normalize.normalizer import TextNormalizer

ZONES = next(path for path in map(Path, TZPATH) if path.is_dir())


def offsets():
    """In January and in July, in hours."""
    days = [datetime(2031, month, 15, tzinfo=local_zone()) for month in (1, 7)]
    return tuple(day.utcoffset() / timedelta(hours=1) for day in days)


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("Europe/Berlin", (1, 2)),
        (":Asia/Kolkata", (5.5, 5.5)),
        (f":{ZONES}/America/New_York", (-5, -4)),
        ("CET-1CEST,M3.5.0,M10.5.0/3", (1, 2)),
        ("JST-9", (9, 9)),
        ("", (0, 0)),
        ("Europe", (0, 0)),
        ("Nowhere/Town", (0, 0)),
        ("/no/such/file", (0, 0)),
    ],
)
def test_the_zone_follows_tz(monkeypatch, setting, expected):
    monkeypatch.setenv("TZ", setting)
    assert offsets() == expected


def test_the_zone_follows_a_changed_localtime(monkeypatch, tmp_path):
    link = tmp_path / "localtime"
    monkeypatch.delenv("TZ", raising=False)
    monkeypatch.setattr(local_time, "LOCALTIME", link)
    assert offsets() == (0, 0)
    link.symlink_to(ZONES / "Europe/Berlin")
    assert offsets() == (1, 2)
    assert local_zone() is local_zone()
    link.unlink()
    tokyo = (ZONES / "Asia/Tokyo").read_bytes()
    link.write_bytes(tokyo[:-2])
    assert offsets() == (0, 0)
    link.write_bytes(tokyo)
    assert offsets() == (9, 9)


@pytest.mark.parametrize(
    ("locale", "language", "hour", "minute", "written", "read"),
    [
        ("C.UTF-8", "en", 14, 5, "14:05", "fourteen oh five"),
        ("en_GB.UTF-8", "en", 7, 30, "07:30", "seven thirty"),
        ("de_DE@euro", "en", 19, 0, "19:00", "nineteen hundred"),
        ("xx_YY", "en", 19, 0, "19:00", "nineteen hundred"),
        ("en_US.UTF-8", "en", 14, 5, "2:05 PM", "two oh five P.M"),
        ("en_US.UTF-8", "en", 0, 0, "12 AM", "twelve A.M"),
        ("en_US.UTF-8", "en", 12, 30, "12:30 PM", "twelve thirty P.M"),
        ("zh_CN.UTF-8", "zh", 14, 5, "14:05", "十四点零五分"),
        ("zh_TW.UTF-8", "zh", 14, 0, "下午2:00", "下午两点"),
        ("en_US.UTF-8", "zh", 7, 30, "早上7:30", "早上七点三十分"),
    ],
)
def test_times_follow_the_locale(monkeypatch, locale, language, hour, minute, written, read):
    monkeypatch.delenv("LC_ALL", raising=False)
    monkeypatch.setenv("LANG", "fr_FR.UTF-8")
    monkeypatch.setenv("LC_TIME", locale)
    assert spoken_time(datetime(2031, 3, 4, hour, minute), language) == written
    normalizer = TextNormalizer([language], {})
    normalizer.feed(written)
    normalizer.close()
    words = [word.text for word in iter(normalizer.next_word, None)]
    assert (" " if language == "en" else "").join(words) == read
