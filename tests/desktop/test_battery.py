import pytest

from voiced.desktop import battery
from voiced.skills.desktop.interface import Battery

MAINS = {"type": "Mains", "online": 1}
MOUSE = {"type": "Battery", "scope": "Device", "capacity": 5, "status": "Discharging"}
FULL = {"type": "Battery", "energy_now": 20, "energy_full": 20, "status": "Full"}
LOW = {"type": "Battery", "energy_now": 20, "energy_full": 60, "status": "Charging"}


@pytest.mark.parametrize(
    ("supplies", "expected"),
    [
        ([], None),
        ([MAINS, MOUSE], None),
        ([LOW | {"present": 0}], None),
        ([MOUSE, FULL], Battery(100, "idle")),
        ([FULL, LOW], Battery(50, "charging")),
        ([MOUSE | {"scope": "System"}], Battery(5, "discharging")),
    ],
)
def test_only_the_computers_own_batteries_count(supplies, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(battery, "SUPPLIES", tmp_path)
    for number, supply in enumerate(supplies):
        (folder := tmp_path / str(number)).mkdir()
        for name, value in supply.items():
            (folder / name).write_text(f"{value}\n")
    assert battery.read() == expected
