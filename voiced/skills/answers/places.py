"""The time zones of cities, states and countries, by name."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from zoneinfo import TZPATH

from voiced.skills.wording import Language, language_file

_MAX_WORDS = {"en": 5, "zh": 12}
_WORD = {"en": re.compile(r"[^\W\d]+"), "zh": re.compile(r"[\u4e00-\u9fff]|[a-z]+")}


@dataclass(frozen=True)
class Place:
    name: str
    zones: tuple[str, ...] = ()  # none for the system's own
    main: tuple[str, ...] = ()  # those to tell: one covers most of the place, several do not
    is_region: bool = False


HERE = Place("")


class Places:
    """Building this reads babel's data, so it is left until a place may have been named."""

    def __init__(self, language: Language) -> None:
        from babel import Locale
        from babel.core import get_global

        self._language = language
        self._by_name: dict[str, Place] = {}
        self.cities: dict[str, str] = {}  # by zone
        locale, aliases = Locale(language), get_global("zone_aliases")
        countries = _zones_by_country()
        for zone in (zone for zones in countries.values() for zone in zones):
            own_name = zone.rpartition("/")[2].replace("_", " ")
            city = locale.time_zones.get(aliases.get(zone, zone), {}).get("city", own_name)
            self.cities[zone] = city
            self._add([city, own_name], Place(city, (zone,)))
        for code, zones in countries.items():
            if name := locale.territories.get(code):
                self._add([name], Place(name, tuple(zones), is_region=True))
        self._add_own(countries)

    def find(self, text: str) -> Iterator[tuple[int, int, Place]]:
        """Where each place starts and ends. "Paris, Texas" is one place, and is in Texas."""
        last: tuple[int, int, Place] | None = None
        for start, end, name in self._names(text):
            # After a city, Washington is the state.
            keys = (f"{name} state", name)
            meanings = [self._by_name[key] for key in keys if key in self._by_name]
            regions = [place for place in meanings if place.is_region]
            if last and regions and not last[2].is_region and not text[last[1] : start].strip():
                is_in = any(last[2].zones[0] in region.zones for region in regions)
                last = (last[0], end, last[2] if is_in else regions[0])
            elif last and last[1] == start and set(meanings[-1].zones) <= set(last[2].zones):
                last = (last[0], end, meanings[-1])  # Mandarin puts the country first
            else:
                yield from filter(None, [last])
                last = (start, end, meanings[-1])
        yield from filter(None, [last])

    def _names(self, text: str) -> Iterator[tuple[int, int, str]]:
        words = list(_WORD[self._language].finditer(text))
        taken = 0
        for index, first in enumerate(words):
            for last in reversed(words[index : index + _MAX_WORDS[self._language]]):
                name = _key(text[first.start() : last.end()])
                if first.start() >= taken and name in self._by_name:
                    taken = last.end()
                    yield first.start(), taken, name

    def _add(self, names: list[str], place: Place) -> None:
        self._by_name |= dict.fromkeys(map(_key, names), place)

    def _add_own(self, countries: dict[str, list[str]]) -> None:
        data = language_file(self._language, "places")
        known = {*self.cities, "UTC"}  # an old or missing zone database lacks some
        for zone, entries in data["cities"].items():
            for names in (entry.split("|") for entry in entries.split(", ") if zone in known):
                self._add(names, Place(names[0], (zone,)))
        for listed, entries in data["regions"].items():
            zones = tuple(zone for zone in listed.split() if zone in known)
            for names in (entry.split("|") for entry in entries.split(", ") if zones):
                self._add(names, Place(names[0], zones, zones[:1], is_region=True))
        for code, entry in data["countries"].items():
            names = entry.split("|")
            if code in countries:
                self._add(names, Place(names[0], tuple(countries[code]), is_region=True))
        for name, place in self._by_name.items():
            if place.is_region and not place.main:
                main = next((each for each in _MAIN_ZONES if each[0] in place.zones), ())
                self._by_name[name] = replace(place, main=main)
        for name in data["not_places"]:
            self._by_name.pop(name, None)


places = cache(Places)

# For a country with several zones: the one where nearly everyone lives, or the two to tell.
_MAIN_ZONES = [
    ("America/New_York", "America/Los_Angeles"),
    ("America/Toronto", "America/Vancouver"),
    ("America/Mexico_City", "America/Tijuana"),
    ("America/Sao_Paulo", "America/Manaus"),
    ("Australia/Sydney", "Australia/Perth"),
    ("Europe/Moscow", "Asia/Vladivostok"),
    ("Asia/Jakarta", "Asia/Makassar"),
    ("Africa/Kinshasa", "Africa/Lubumbashi"),
    ("Asia/Shanghai",),
    ("Asia/Ulaanbaatar",),
    ("Europe/Madrid",),
    ("Europe/Lisbon",),
    ("Europe/Kyiv",),
    ("Pacific/Auckland",),
    ("Pacific/Port_Moresby",),
    ("America/Santiago",),
    ("America/Guayaquil",),
]


def _key(name: str) -> str:
    """As `question_in` would leave it, and without accents."""
    name = unicodedata.normalize("NFKD", name.replace("&", "and").replace("-", " "))
    return re.sub("[\u0300-\u036f.’']", "", name).lower()


def _zones_by_country() -> dict[str, list[str]]:
    zones = defaultdict(list)
    tables = (Path(folder, "zone.tab") for folder in TZPATH)
    if table := next(filter(Path.is_file, tables), None):
        for line in table.read_text(encoding="utf-8").splitlines():
            if line and not line.startswith("#"):
                country, _, zone, *_ = line.split("\t")
                zones[country].append(zone)
    return zones
