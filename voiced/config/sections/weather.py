"""The [weather] section."""

from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from voiced.config.section import Section


class WeatherSettings(Section):
    place: str = Field("", max_length=200)
    """Your town, as in "Portland, Maine", or "43.66, -70.26". Naming it turns the weather on:
    this place, and any that you ask about, are then sent to Open-Meteo."""
    units: Literal["locale", "metric", "imperial"] = "locale"
    """Celsius, kilometres and millimetres, or Fahrenheit, miles and inches."""
    forecast_url: str = Field("https://api.open-meteo.com/v1/forecast", max_length=2000)
    """The address of Open-Meteo's forecast API."""
    geocoding_url: str = Field("https://geocoding-api.open-meteo.com/v1/search", max_length=2000)
    """The address of its geocoding API, which finds a place by name."""
    timeout_s: float = Field(5, gt=0, le=30)
    """How long a question may wait for the two together."""

    @field_validator("place")
    @classmethod
    def _without_stray_spaces(cls, place: str) -> str:
        return " ".join(place.split())

    @field_validator("forecast_url", "geocoding_url")
    @classmethod
    def _is_web_address(cls, url: str) -> str:
        parts = urlsplit(url)
        if not (parts.scheme in ("http", "https") and parts.hostname and parts.port != 0):
            raise ValueError("it must look like http://127.0.0.1:8080/v1/forecast")
        return url
