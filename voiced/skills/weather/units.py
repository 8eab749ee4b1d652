"""Says metric figures in the units that the user expects."""

import os
import re

from voiced.skills.wording import Language, Wording

_FAHRENHEIT = ("US", "PR", "GU", "VI", "AS", "MP", "BS", "BZ", "KY", "PW")
_MILES = (*_FAHRENHEIT, "GB")


class Units:
    def __init__(self, system: str, language: Language) -> None:
        """`system` is "metric", "imperial" or "locale"."""
        names = (os.environ.get(name) for name in ("LC_ALL", "LC_MEASUREMENT", "LANG"))
        territory = re.match(r"[a-z]+_([A-Z]{2})", next(filter(None, names), ""))
        country = {"imperial": "US", "locale": territory and territory[1]}.get(system)
        self._is_imperial = country in _FAHRENHEIT
        self._has_miles = country in _MILES
        self._say = Wording(language, "weather").say

    def temperature(self, celsius: float) -> str:
        if self._is_imperial:
            return f"{round(celsius * 1.8 + 32)}°F"
        return f"{round(celsius)}°C"

    def speed(self, km_per_hour: float) -> str:
        if self._has_miles:
            return self._say("mph", value=round(km_per_hour / 1.609344))
        return self._say("km_per_hour", value=round(km_per_hour))

    def depth(self, mm: float, *, is_snow: bool) -> str:
        """Empty if it rounds to nothing."""
        if self._is_imperial:
            unit, value = "inches", round(mm / 25.4, 1)
        else:
            unit, value = ("cm", round(mm / 10)) if is_snow else ("mm", round(mm))
        unit = "inch" if (unit, value) == ("inches", 1) else unit
        return self._say(unit, value=f"{value:g}") if value else ""
