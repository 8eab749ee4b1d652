"""A stand-in for Open-Meteo's geocoding and forecast APIs, written from their documentation."""

import asyncio
import json
from contextlib import asynccontextmanager
from datetime import datetime, time, timedelta, timezone
from urllib.parse import parse_qsl, urlsplit
from zoneinfo import ZoneInfo

_FIELDS = ("name", "latitude", "longitude", "admin1", "country", "country_code", "timezone")
PLACES = [
    dict(zip(_FIELDS, place, strict=True))
    for place in [
        ("Leeds", 53.79648, -1.54785, "England", "United Kingdom", "GB", "Europe/London"),
        ("Portland", 45.52345, -122.67621, "Oregon", "United States", "US", "America/Los_Angeles"),
        ("Portland", 43.65737, -70.2589, "Maine", "United States", "US", "America/New_York"),
        ("Tokyo", 35.6895, 139.69171, "Tokyo", "Japan", "JP", "Asia/Tokyo"),
        ("上海", 31.22222, 121.45806, "上海市", "中国", "CN", "Asia/Shanghai"),
        ("Greenwich", 51.47785, 0, "England", "United Kingdom", "GB", "Europe/London"),
    ]
]
# The variables that it knows: each one's unit, and its value unless a test sets another.
VARIABLES = {
    "temperature_2m": ("°C", 10.0),
    "relative_humidity_2m": ("%", 70),
    "weather_code": ("wmo code", 2),
    "wind_speed_10m": ("km/h", 16.0),
    "uv_index": ("", 1.0),
    "precipitation": ("mm", 0.0),
    "snowfall": ("cm", 0.0),
    "precipitation_probability": ("%", 0),
}


class OpenMeteoServer:
    def __init__(self, clock):
        self.clock = clock
        self.requests = []
        self.hours = {}  # from a local time such as "2031-03-05T14:00" to its variables
        self.daylight = (timedelta(hours=6, minutes=40), timedelta(hours=17, minutes=55))
        self.faults = {}  # from a path to a function of the right answer: a status and a body
        self.hangs = False

    def search(self, query):
        name, _, area = (part.strip().lower() for part in query["name"].partition(","))
        results = [
            {field: value for field, value in place.items() if value}
            for place in PLACES
            if len(name) > 1
            and (
                place["name"].lower() == name
                or (name[2:] and place["name"].lower().startswith(name))
            )
            and area in ("", place["admin1"].lower(), place["country"].lower())
        ]
        return ({"results": results} if results else {}) | {"generationtime_ms": 0.6}

    def forecast(self, query):
        longitude, days = float(query["longitude"]), int(query.get("forecast_days", 7))
        if days > 16:
            raise ValueError("Forecast days is invalid.")
        nearest = min(PLACES, key=lambda place: abs(place["longitude"] - longitude))
        zone = nearest["timezone"] if query.get("timezone") == "auto" else "GMT"
        offset = datetime.fromtimestamp(self.clock(), ZoneInfo(zone)).utcoffset()
        now = datetime.fromtimestamp(self.clock(), timezone(offset)).replace(tzinfo=None)
        midnights = [datetime.combine(now, time()) + timedelta(day) for day in range(days)]
        hours = [_iso(day + timedelta(hours=hour)) for day in midnights for hour in range(24)]
        current, hourly = query["current"].split(","), query["hourly"].split(",")
        sun = dict(zip(("sunrise", "sunset"), self.daylight, strict=True))
        return {
            "latitude": float(query["latitude"]),
            "longitude": longitude,
            "generationtime_ms": 0.2,
            "utc_offset_seconds": int(offset.total_seconds()),
            "timezone": zone,
            "current_units": {name: VARIABLES[name][0] for name in current},
            "current": {"time": _iso(now.replace(minute=now.minute // 15 * 15)), "interval": 900}
            | {name: self._value(name, _iso(now.replace(minute=0))) for name in current},
            "hourly_units": {name: VARIABLES[name][0] for name in hourly},
            "hourly": {"time": hours}
            | {name: [self._value(name, hour) for hour in hours] for name in hourly},
            "daily": {"time": [f"{day:%F}" for day in midnights]}
            | {n: [_iso(day + sun[n]) for day in midnights] for n in query["daily"].split(",")},
        }

    def _value(self, name, hour):
        return self.hours.get(hour, {}).get(name, VARIABLES[name][1])

    async def serve(self, reader, writer):
        try:
            url = urlsplit((await reader.readuntil(b"\r\n\r\n")).split()[1].decode())
            self.requests.append((url.path, query := dict(parse_qsl(url.query))))
            if self.hangs:
                await reader.read()
                return
            try:
                answer = {"/v1/search": self.search, "/v1/forecast": self.forecast}[url.path](query)
                status, body = self.faults.get(url.path, lambda right: (200, right))(answer)
            except (KeyError, ValueError) as error:
                status, body = 400, {"error": True, "reason": str(error)}
            data = body if isinstance(body, bytes) else json.dumps(body).encode()
            writer.write(
                f"HTTP/1.1 {status} -\r\nContent-Length: {len(data)}\r\n\r\n".encode() + data
            )
        finally:
            writer.close()


def _iso(moment):
    return moment.isoformat(timespec="minutes")


@asynccontextmanager
async def open_meteo(clock):
    service = OpenMeteoServer(clock)
    async with await asyncio.start_server(service.serve, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        service.urls = {"forecast_url": f"{url}/forecast", "geocoding_url": f"{url}/search"}
        yield service
