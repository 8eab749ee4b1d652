"""A forecast hour by hour, and how it is read from Open-Meteo's answer."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta, timezone, tzinfo
from itertools import pairwise
from typing import Annotated, Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import BaseModel, Field, NaiveDatetime

_Celsius = Annotated[float, Field(ge=-100, le=70)]
_Percent = Annotated[float, Field(ge=0, le=100)]
_Amount = Annotated[float, Field(ge=0, le=1000)]


@dataclass(frozen=True)
class Hour:
    """In Celsius, kilometres an hour and millimetres. None where the model gives no value."""

    start: datetime
    temperature: float
    code: int  # of the WMO
    wind: float | None
    humidity: float | None
    uv_index: float | None
    rain: float | None = None
    snow: float | None = None
    chance: float | None = None  # of rain or snow


@dataclass(frozen=True)
class Forecast:
    zone: tzinfo
    current: Hour
    hours: list[Hour]
    daylight: dict[date, tuple[datetime, datetime]]  # from sunrise to sunset


class _Current(BaseModel):
    time: NaiveDatetime
    temperature_2m: _Celsius
    weather_code: int
    wind_speed_10m: _Amount | None
    relative_humidity_2m: _Percent | None
    uv_index: _Amount | None


class _Hourly(BaseModel):
    time: list[NaiveDatetime]
    temperature_2m: list[_Celsius | None]
    weather_code: list[int | None]
    wind_speed_10m: list[_Amount | None]
    relative_humidity_2m: list[_Percent | None]
    uv_index: list[_Amount | None]
    # These three are for the hour before their time.
    precipitation: list[_Amount | None]
    snowfall: list[_Amount | None]
    precipitation_probability: list[_Percent | None]


class _Daily(BaseModel):
    time: list[date]
    sunrise: list[NaiveDatetime]
    sunset: list[NaiveDatetime]


class _Answer(BaseModel):
    utc_offset_seconds: int = Field(gt=-86_400, lt=86_400)
    timezone: str
    current: _Current
    hourly: _Hourly
    daily: _Daily


_GROUPS: dict[str, type[BaseModel]] = {"current": _Current, "hourly": _Hourly, "daily": _Daily}
VARIABLES = {
    group: ",".join(name for name in model.model_fields if name != "time")
    for group, model in _GROUPS.items()
}


def parse(body: bytes) -> Forecast:
    """Raises ValueError if it is no forecast."""
    answer = _Answer.model_validate_json(body)
    # Every time is written with today's offset, also after the clocks have changed.
    offset = timezone(timedelta(seconds=answer.utc_offset_seconds))
    zone: tzinfo = offset
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):
        zone = ZoneInfo(answer.timezone)

    def local(time: datetime) -> datetime:
        return time.replace(tzinfo=offset).astimezone(zone)

    def hour(row: dict[str, Any]) -> Hour:
        return Hour(
            local(row["time"]),
            row["temperature_2m"],
            row["weather_code"],
            row["wind_speed_10m"],
            row["relative_humidity_2m"],
            row["uv_index"],
        )

    columns = dict(answer.hourly)
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    hours = []
    for row, after in pairwise(rows):
        if row["temperature_2m"] is not None and row["weather_code"] is not None:
            rain, snow = _rain_and_snow(after["precipitation"], after["snowfall"])
            chance = after["precipitation_probability"]
            hours.append(replace(hour(row), rain=rain, snow=snow, chance=chance))
    days = zip(answer.daily.time, answer.daily.sunrise, answer.daily.sunset, strict=True)
    daylight = {day: (local(sunrise), local(sunset)) for day, sunrise, sunset in days}
    return Forecast(zone, hour(dict(answer.current)), hours, daylight)


def _rain_and_snow(
    water_mm: float | None, snow_cm: float | None
) -> tuple[float | None, float | None]:
    """Open-Meteo's precipitation includes the snow, at 10 mm of water for 7 cm."""
    if water_mm is None or snow_cm is None:
        return None, None
    return max(0, round(water_mm - snow_cm * 10 / 7, 1)), snow_cm * 10
