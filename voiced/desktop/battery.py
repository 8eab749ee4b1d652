"""The computer's own battery, from sysfs.

psutil is not used, since it reports a wireless mouse's battery where there is no other, and only
the first of two.
"""

from pathlib import Path
from statistics import fmean

from voiced.skills.desktop.interface import Battery

SUPPLIES = Path("/sys/class/power_supply")


def read() -> Battery | None:
    charges: list[float] = []
    sizes: list[int] = []
    states = set()
    for supply in SUPPLIES.glob("*"):
        if _text(supply, "type") != "Battery" or _text(supply, "scope") == "Device":
            continue
        if _text(supply, "present") != "0" and (charge := _percent(supply)) is not None:
            charges.append(charge)
            sizes.append(_number(supply, "energy_full") or _number(supply, "charge_full") or 0)
            states.add(_text(supply, "status"))
    if not charges:
        return None
    percent = min(round(fmean(charges, sizes if all(sizes) else None)), 100)
    if "Charging" in states:
        return Battery(percent, "charging")
    return Battery(percent, "discharging" if "Discharging" in states else "idle")


def _percent(supply: Path) -> float | None:
    for unit in ("energy", "charge"):
        now, full = _number(supply, f"{unit}_now"), _number(supply, f"{unit}_full")
        if now is not None and full:
            return 100 * now / full
    return _number(supply, "capacity")


def _number(supply: Path, name: str) -> int | None:
    text = _text(supply, name)
    return int(text) if text.isdecimal() else None


def _text(supply: Path, name: str) -> str:
    try:
        return (supply / name).read_text(errors="replace").strip()
    except OSError:
        return ""
