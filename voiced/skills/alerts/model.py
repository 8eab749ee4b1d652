"""What an alert is, and when it is due."""

import secrets
from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import count
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NaiveDatetime, field_serializer, field_validator

from voiced.skills.wording import Language
from voiced.text import encodable

MAX_SECONDS = 7 * 86_400  # of a timer, or of any other wait that is given as a length
MAX_NAME = 200
DAY = timedelta(days=1)
_CLOCK_STEP_S = 1.0  # less is only the time between reading two clocks

Kind = Literal["timer", "alarm", "reminder"]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Boot(_Frozen):
    """`at` is the wall clock less CLOCK_BOOTTIME. It moves only when the wall clock is set."""

    id: str
    at: float


@dataclass(frozen=True)
class Now:
    time: float  # on the wall clock
    boot: Boot
    zone: tzinfo

    @property
    def local(self) -> datetime:
        return self.local_at(self.time)

    def local_at(self, moment: float) -> datetime:
        return datetime.fromtimestamp(moment, self.zone).replace(tzinfo=None)

    def moments(self, local: datetime) -> tuple[float, float]:
        """When the clock shows `local` for the first time and the last.

        A time that daylight saving skips comes as much later as was skipped.
        """
        first, second = (local.replace(tzinfo=self.zone, fold=n).timestamp() for n in (0, 1))
        return first, max(first, second)

    def next_moment(self, local: datetime) -> float:
        first, last = self.moments(local)
        return first if first > self.time else last


class Days(_Frozen):
    """A day of the month or the year, or else days of the week. With neither, every day."""

    weekdays: tuple[Annotated[int, Field(ge=0, le=6)], ...] = ()  # Monday is 0
    day: int | None = Field(default=None, ge=1, le=31)  # a shorter month's last day stands in
    month: int | None = Field(default=None, ge=1, le=12)

    def includes(self, day: date) -> bool:
        if not self.day:
            return not self.weekdays or day.weekday() in self.weekdays
        _, last = monthrange(day.year, day.month)
        return self.month in (None, day.month) and day.day == min(self.day, last)

    def coming(self, start: date, minutes: int, now: Now) -> Iterator[datetime]:
        """The local times still to come, `minutes` after the start of each day from `start` on."""
        for day in filter(self.includes, (start + n * DAY for n in count())):
            local = datetime.combine(day, time()) + timedelta(minutes=minutes)
            if now.next_moment(local) > now.time:
                yield local


class _Alert(_Frozen):
    id: str = Field(default_factory=lambda: secrets.token_hex(4))
    name: str = Field(max_length=MAX_NAME)  # for a reminder, what it is about
    language: Language
    due: float  # on the wall clock
    boot: Boot | None = None  # if `due` is the end of a length of time, measured in this boot

    @field_validator("name", mode="before")
    @classmethod
    def _can_be_stored(cls, name: object) -> object:
        return encodable(name) if isinstance(name, str) else name

    def left(self, now: float) -> float:
        return self.due - now

    def is_due(self, now: float) -> bool:
        return self.due <= now

    def due_in(self, seconds: float, now: Now) -> Self:
        return self.model_copy(update={"due": now.time + seconds, "boot": now.boot})

    def adjusted(self, now: Now) -> Self:
        """As it must be now, if the clock has been set or the time zone has changed."""
        if not self.boot or self.boot.id != now.boot.id:
            return self
        step = now.boot.at - self.boot.at
        if abs(step) < _CLOCK_STEP_S:
            return self
        return self.model_copy(update={"due": self.due + step, "boot": now.boot})

    def following(self, now: Now) -> Self | None:
        """What is left of it once it has rung."""
        return None


class Timer(_Alert):
    kind: Literal["timer"] = "timer"
    seconds: int = Field(ge=1, le=MAX_SECONDS)
    paused_at: float | None = None

    @property
    def paused(self) -> bool:
        return self.paused_at is not None

    def left(self, now: float) -> float:
        return self.due - (now if self.paused_at is None else self.paused_at)

    def is_due(self, now: float) -> bool:
        return not self.paused and self.due <= now

    def with_time_left(self, seconds: float, now: Now, *, paused: bool) -> Self:
        pause = {"paused_at": now.time, "boot": None} if paused else {"paused_at": None}
        return self.due_in(seconds, now).model_copy(update=pause)


class Alarm(_Alert):
    """An alarm or a reminder. Unless it is snoozed, it is due when the clock shows `local`."""

    kind: Literal["alarm", "reminder"]
    due: float = Field(ge=0, le=1e11)
    local: NaiveDatetime | None = None  # None if it was set as "in 20 minutes"
    repeat: Days | None = None

    @field_serializer("local")
    def _as_text(self, local: datetime | None) -> str | None:
        return local.isoformat() if local else None

    @property
    def is_snoozed(self) -> bool:
        return bool(self.local and self.boot)

    def shown_at(self, now: Now) -> datetime:
        """The local time that it was set for."""
        return self.local or now.local_at(self.due)

    def adjusted(self, now: Now) -> Self:
        if self.boot or not self.local or self.due in now.moments(self.local):
            return super().adjusted(now)
        # Further west, today's may be still to come.
        return self._at(min(self.local, self._next(now.local.date(), now) or self.local), now)

    def following(self, now: Now) -> Self | None:
        local = self._next(max(self.shown_at(now).date() + DAY, now.local.date()), now)
        return self._at(local, now) if local else None

    def _next(self, start: date, now: Now) -> datetime | None:
        if not (self.repeat and self.local):
            return None
        return next(self.repeat.coming(start, 60 * self.local.hour + self.local.minute, now))

    def _at(self, local: datetime, now: Now) -> Self:
        return self.model_copy(update={"local": local, "due": now.next_moment(local), "boot": None})


Alert = Timer | Alarm
