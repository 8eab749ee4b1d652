"""The system's time zone, and how the user's locale writes times and dates."""

import io
import os
import struct
from contextlib import suppress
from datetime import UTC, date, datetime, tzinfo
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from voiced.skills.wording import Language, Wording, language_file

LOCALTIME = Path("/etc/localtime")

# Each part of the day, after the hour at which it ends.
_MANDARIN_PERIODS = {5: "凌晨", 9: "早上", 12: "上午", 13: "中午", 18: "下午", 24: "晚上"}
# A zone file with no transitions (RFC 8536), so the rule that follows it holds at all times.
_EMPTY_ZONE = 2 * (b"TZif2" + struct.pack(">15x6llBB", 0, 0, 0, 0, 1, 4, 0, 0, 0) + b"UTC\0")


class Conventions(NamedTuple):
    has_twelve_hours: bool = False
    is_day_first: bool = False
    country: str = ""


def local_zone() -> tzinfo:
    """The zone as the C library finds it now. It is the same object until the zone changes."""
    setting = os.environ.get("TZ", str(LOCALTIME)).removeprefix(":")
    try:
        if setting.startswith("/"):
            return _zone_from(Path(setting).read_bytes())
        with suppress(ZoneInfoNotFoundError, ValueError):
            return ZoneInfo(setting)
        return _zone_from(_EMPTY_ZONE + f"\n{setting}\n".encode())  # as in "CET-1CEST,M3.5.0,..."
    except OSError, ValueError, struct.error:
        return UTC


def conventions() -> Conventions:
    names = (os.environ.get(variable) for variable in ("LC_ALL", "LC_TIME", "LANG"))
    return _conventions(next(filter(None, names), "C").partition(".")[0].partition("@")[0])


def spoken_time(moment: datetime, language: Language) -> str:
    """The time of day in `moment`'s own zone: "14:05", "2:05 PM", "7 AM" or "下午2:05"."""
    if not conventions().has_twelve_hours:
        return f"{moment:%H:%M}"
    time = f"{moment.hour % 12 or 12}:{moment:%M}"
    if language == "zh":
        return next(name for end, name in _MANDARIN_PERIODS.items() if moment.hour < end) + time
    return f"{time.removesuffix(':00')} {'AM' if moment.hour < 12 else 'PM'}"


def spoken_date(day: date, language: Language, *, weekday: bool = True, year: bool = True) -> str:
    """As in "Tuesday, March 4, 2031", or "Tuesday, 4 March 2031" where the locale has that."""
    say = Wording(language, "clock").say
    words = language_file(language, "common")["words"]
    order = "day_first" if conventions().is_day_first else "month_first"
    month = words["months"][day.month - 1]
    text = say(order + "_with_year" * year, year=day.year, month=month, day=day.day)
    if not weekday:
        return text
    return say("with_weekday", date=text, weekday=words["weekdays"][day.weekday()])


@lru_cache(4)
def _zone_from(data: bytes) -> ZoneInfo:
    if not data.endswith(b"\n"):  # zoneinfo would wait for the end of a cut-off file for ever
        raise ValueError("not a whole zone file")
    return ZoneInfo.from_file(io.BytesIO(data))


@cache
def _conventions(name: str) -> Conventions:
    if name in ("C", "POSIX"):
        return Conventions()
    from babel import Locale, UnknownLocaleError  # unlike setlocale, it changes no global state

    try:
        locale = Locale.parse(name)
    except UnknownLocaleError, ValueError:
        return Conventions()
    time = locale.time_formats["short"].format
    date = locale.date_formats["long"].format
    return Conventions(
        has_twelve_hours="%(h" in time or "%(K" in time,
        is_day_first=date.find("%(d") < date.find("%(M"),
        country=locale.territory or "",
    )
