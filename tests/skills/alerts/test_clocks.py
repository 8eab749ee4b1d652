"""Midnight, daylight saving, time zones, and a clock that is set."""

from datetime import UTC, datetime

import pytest

from voiced.skills.alerts.model import Boot
from voiced.skills.alerts.store import current_boot


def next_rings(assistant, count=1):
    """In UTC. Each is stopped a second after it is due."""
    rings = []
    for _ in range(count):
        [alarm] = assistant.alerts.alarms
        rings.append(f"{datetime.fromtimestamp(alarm.due, UTC):%m-%d %H:%M}")
        assistant.now = max(assistant.now, alarm.due + 1)
        assistant.alerts.stop(assistant.alerts.due)
    return rings


@pytest.mark.parametrize(
    ("now", "text", "rings"),
    [
        ("2031-12-31 23:59", "wake me at 12:01 am", ["01-01 05:01"]),
        ("2031-03-05 00:30", "wake me tomorrow at 7", ["03-05 12:00"]),
        ("2031-03-05 00:30", "remind me tonight at 1 to sleep", ["03-05 06:00"]),
        ("2031-03-07 08:00", "wake me at 7 on weekdays", ["03-10 11:00", "03-11 11:00"]),
        # New York skips 2:00 to 3:00 on March 9, and has 1:00 to 2:00 twice on November 2.
        ("2031-03-08 12:00", "wake me daily at 2:30 am", ["03-09 07:30", "03-10 06:30"]),
        ("2031-03-09 01:30", "remind me in an hour to go", ["03-09 07:30"]),
        ("2031-11-01 12:00", "wake me daily at 1:30 am", ["11-02 05:30", "11-03 06:30"]),
        ("2031-11-02 01:45", "wake me at 1:30 am", ["11-02 06:30"]),
        (
            "2031-01-31 12:00",
            "wake me on the 31st of every month at 9 am",
            ["02-28 14:00", "03-31 13:00"],
        ),
        ("2031-04-01 12:00", "wake me on the 31st at 9 am", ["05-31 13:00"]),
    ],
)
async def test_when_it_rings(assistant, at, now, text, rings):
    at(now)
    await assistant.hears(text)
    assert next_rings(assistant, len(rings)) == rings


@pytest.mark.parametrize(
    ("zone", "text", "ring"),
    [
        ("Europe/Berlin", "wake me at 7 am", "03-05 06:00"),
        ("America/Los_Angeles", "wake me at 7 am", "03-05 15:00"),
        ("America/Los_Angeles", "wake me daily at 1 pm", "03-04 21:00"),
        ("Europe/Berlin", "remind me in an hour to go", "03-04 20:05"),
        ("Europe/Berlin", "wake me at 4 pm", "03-04 15:00"),  # passed over, so it is due at once
    ],
)
async def test_a_new_time_zone_needs_no_restart(assistant, monkeypatch, zone, text, ring):
    await assistant.hears(text)
    monkeypatch.setenv("TZ", zone)
    assert next_rings(assistant) == [ring]


@pytest.mark.parametrize("step", [-7200, 7200])
async def test_setting_the_clock_moves_no_length_of_time(assistant, step):
    for text in ("timer for 10 minutes", "remind me in 20 minutes to go", "wake me at 6 pm"):
        await assistant.hears(text)
    assistant.now += 60 + step  # a minute passes, be it in a suspend
    assistant.boot = Boot(id="first", at=step)
    for _ in range(2):
        left = [alert.left(assistant.now) for alert in assistant.alerts.all]
        assert left == [540, 1140, 14_040 - step]
        assistant.restart()


async def test_across_boots_only_the_wall_clock_can_tell(assistant):
    await assistant.hears("timer for 10 minutes")
    assistant.now += 120
    assistant.boot = Boot(id="second", at=5000)
    assistant.restart()
    assert "has 8 minutes left" in await assistant.hears("timer status")


def test_the_real_boot_stands_still():
    first, second = current_boot(), current_boot()
    assert (first.id, first.at) == (second.id, pytest.approx(second.at, abs=0.5))
