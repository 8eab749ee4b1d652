"""The units that can be named in each language, and their conversion by pint."""

import re
import threading
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from voiced.skills.wording import Language, language_file

if TYPE_CHECKING:
    from pint import UnitRegistry

_DEFINITIONS = (
    "jin = 500 * gram",
    "liang = jin / 10",
    "li = 500 * meter",
    "chi = meter / 3",
    "cun = chi / 10",
    "zhang = 10 * chi",
    "chinese_mu = 2000 / 3 * meter ** 2",
    "international_acre = 43560 * foot ** 2",  # pint's acre is in the former survey feet
    "imperial_ton = long_ton",
    "common_month = common_year / 12",
    "common_decade = 10 * common_year",
    "common_century = 100 * common_year",
)
_lock = threading.Lock()  # a registry is not safe to share between threads


class Unit(NamedTuple):
    kind: str  # only units of one kind convert
    definition: str  # as pint writes it
    one: str
    many: str


class Units:
    """Reads `[units.KIND]`, where each definition has its names; the first is the one to say."""

    def __init__(self, language: Language) -> None:
        data = language_file(language, "units")
        self._by_name: dict[str, list[Unit]] = {}
        for kind, entries in data["units"].items():
            for definition, listed in entries.items():
                names = [_forms(name) for name in listed.split(", ")]
                for name in dict.fromkeys(form.lower() for forms in names for form in forms):
                    self._by_name.setdefault(name, []).append(Unit(kind, definition, *names[0]))
        longest_first = sorted(self._by_name, key=len, reverse=True)
        self.pattern = rf"(?<![a-z])(?:{'|'.join(map(re.escape, longest_first))})(?![a-z])"

    def named(self, name: str, *, imperial: bool) -> list[Unit]:
        """All that the name can mean, the likeliest first. A pint is one of two, by country."""
        units = self._by_name[name]
        british = [unit for unit in units if unit.definition.startswith("imperial")]
        others = [unit for unit in units if unit not in british]
        if imperial and british:
            return [unit for unit in others if unit.kind != british[0].kind] + british
        return others or british


units = cache(Units)


def convert(amounts: list[tuple[Fraction, Unit]], target: Unit) -> Fraction:
    """The first call takes a second or so, and belongs on a thread."""
    with _lock:
        quantity = _registry().Quantity
        parts = [quantity(value, unit.definition).to(target.definition) for value, unit in amounts]
        return sum((Fraction(part.magnitude) for part in parts), Fraction())


@cache
def _registry() -> UnitRegistry[Any]:
    from pint import UnitRegistry

    registry: UnitRegistry[Any] = UnitRegistry(non_int_type=Fraction)
    for definition in _DEFINITIONS:
        registry.define(definition)
    return registry


def _forms(name: str) -> tuple[str, str]:
    """Of "foot|feet" or "mile(s)"."""
    one, _, many = name.partition("|")
    return one.replace("(s)", ""), many or one.replace("(s)", "s")
