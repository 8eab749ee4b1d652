"""Asks Open-Meteo where a place is, and for its forecast."""

import asyncio
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Annotated

import httpx
from pydantic import AfterValidator, BaseModel, Field

from voiced.config.address import is_loopback
from voiced.config.sections.weather import WeatherSettings
from voiced.skills.sentence import Sentence
from voiced.skills.weather import forecast
from voiced.skills.weather.forecast import Forecast
from voiced.text import printable

FORECAST_DAYS = 15  # to the end of next week, and the night after it
FRESH_S = 600  # how long a forecast is used again
MAX_BYTES = 1_000_000  # of an answer

_COORDINATES = re.compile(r"([-+]?\d+(?:\.\d+)?) ?, ?([-+]?\d+(?:\.\d+)?)")
_Name = Annotated[str, Field(max_length=200), AfterValidator(printable)]
_tls_context = cache(httpx.create_ssl_context)


class WeatherError(Exception):
    """`reply` is a key of the language file."""

    def __init__(self, reply: str, status: int = 0) -> None:
        self.reply = reply
        self.status = status


class Place(BaseModel, frozen=True):
    name: _Name
    # The server leaves out a field that is zero or empty.
    latitude: float = Field(0, ge=-90, le=90)
    longitude: float = Field(0, ge=-180, le=180)
    admin1: _Name = ""
    country: _Name = ""
    country_code: str = ""

    @property
    def region(self) -> str:
        region = self.admin1 if self.country_code == "US" else self.country
        return "" if region == self.name else region


class _Places(BaseModel):
    generationtime_ms: float | None = None
    results: list[Place] = []


class OpenMeteo:
    def __init__(self, settings: WeatherSettings, clock: Callable[[], float]) -> None:
        self._settings = settings
        self._clock = clock
        self._places: dict[str, Place] = {}
        self._latest: tuple[Place, float, Forecast] | None = None

    async def look_up(self, name: str) -> tuple[Place, Forecast]:
        try:
            async with asyncio.timeout(self._settings.timeout_s):
                place = self._places.get(name) or await self._find(name)
                home = self._settings.place
                self._places = {n: p for n, p in self._places.items() if n == home} | {name: place}
                return place, await self._forecast(place)
        except TimeoutError:
            raise WeatherError("slow") from None
        except httpx.DecodingError, ValueError, OverflowError:
            raise WeatherError("odd") from None
        except httpx.HTTPError, httpx.InvalidURL, ImportError, OSError:
            raise WeatherError("unreachable") from None

    async def _find(self, name: str) -> Place:
        if given := _COORDINATES.fullmatch(name):
            latitude, longitude = map(float, given.groups())
            if abs(latitude) <= 90 and abs(longitude) <= 180:
                return Place(name="", latitude=latitude, longitude=longitude)
        for spelling in _spellings(name):
            query = {"name": spelling, "count": "20", "language": Sentence(name).language}
            found = _Places.model_validate_json(
                await self._get(self._settings.geocoding_url, query)
            )
            if found.results and found.results[0].model_fields_set & {"latitude", "longitude"}:
                return found.results[0]
            if found.results or not found.model_fields_set:
                raise WeatherError("odd")
        raise WeatherError("no_home" if name == self._settings.place else "no_place")

    async def _forecast(self, place: Place) -> Forecast:
        now = self._clock()
        if self._latest and self._latest[0] == place and 0 <= now - self._latest[1] < FRESH_S:
            return self._latest[2]
        query = forecast.VARIABLES | {
            "latitude": f"{place.latitude:.2f}",  # to about a kilometre
            "longitude": f"{place.longitude:.2f}",
            "timezone": "auto",
            "forecast_days": str(FORECAST_DAYS),
        }
        body = await self._get(self._settings.forecast_url, query)
        fresh = await asyncio.to_thread(forecast.parse, body)
        if abs(fresh.current.start.timestamp() - now) > 12 * 3600:
            raise WeatherError("stale")
        self._latest = (place, now, fresh)
        return fresh

    async def _get(self, url: str, query: dict[str, str]) -> bytes:
        """Follows no redirect, so a place goes to the configured address and no other."""

        def connect() -> httpx.AsyncClient:  # it loads certificates and modules
            trust_env = not is_loopback(url)
            return httpx.AsyncClient(verify=_tls_context(), timeout=None, trust_env=trust_env)

        address = httpx.URL(url).copy_merge_params(query)
        async with await asyncio.to_thread(connect) as client, client.stream("GET", address) as got:
            if not got.is_success:
                raise WeatherError("busy" if got.status_code == 429 else "refused", got.status_code)
            body = b""
            async for piece in got.aiter_bytes():
                body += piece
                if len(body) > MAX_BYTES:
                    raise WeatherError("odd")
            return body


def _spellings(name: str) -> Iterator[str]:
    """The server takes a state or country only after a comma, which speech does not have."""
    name = name.replace("，", ",")
    yield name
    if "," in name:
        return
    if Sentence(name).language == "zh":
        yield name.removesuffix("市") if name.endswith("市") else f"{name}市"
    words = name.split()
    if words[1:] and words[0].lower() == "the":
        yield " ".join(words[1:])
        return
    for count in (1, 2):
        if len(words) > count:
            yield f"{' '.join(words[:-count])}, {' '.join(words[-count:])}"
