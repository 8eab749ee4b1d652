import errno
import os

import pytest

from tests.support.controls import until
from voiced import paths, statefile
from voiced.skills.alerts.descriptions import status_of
from voiced.skills.alerts.store import MISSED_FOR_S


@pytest.fixture
def file():
    return paths.state_dir() / "timers.json"


async def test_the_timers_of_the_last_release_open_whole(assistant, file):
    file.write_text(
        '{"version":1,"timers":[{"name":"tea","language":"en","seconds":180,'
        f'"due":{assistant.now + 60},"paused_at":null}},'
        '{"name":"面条","language":"zh","seconds":600,"due":1300.5,"paused_at":1000.5}]}'
    )
    assistant.restart()
    assert await assistant.hears("timer status") == (
        "The tea timer has 1 minute left. The 面条 timer is paused with 5 minutes left."
    )


async def test_everything_outlasts_a_restart_in_private_files(assistant, file):
    for text in ("timer for 1 hour", "wake me at 7 on weekdays", "remind me at 3 pm to call Sam"):
        await assistant.hears(text)
    assistant.now += 3360
    assistant.alerts.miss(*assistant.alerts.due)
    await assistant.alerts.aclose()
    assistant.restart()
    status = status_of(assistant.alerts)
    assert {key: [entry["text"] for entry in status[key]] for key in status} == {
        "alerts": ["timer for 1 hour, 4 minutes left", "alarm for 7 AM on weekdays"],
        "missed": ["reminder for 3 PM today: call Sam"],
    }
    assert await assistant.hears("What did I miss?") == (
        "You missed: reminder for 3 PM today: call Sam."
    )
    assert [each.stat().st_mode & 0o777 for each in file.parent.iterdir()] == [0o600] * 2
    assistant.now += MISSED_FOR_S
    assistant.alerts.refresh()
    await assistant.alerts.aclose()
    assert "Sam" not in file.with_name("alarms.json").read_text()


@pytest.mark.parametrize("name", ["timers.json", "alarms.json"])
@pytest.mark.parametrize("content", ["", '{"version": 1, "tim', '{"version": 1, "timers": 7}'])
async def test_a_damaged_file_is_set_aside(assistant, file, name, content):
    file.with_name(name).write_text(content)
    assistant.restart()
    await assistant.hears("timer for 1 hour")
    assert [kept.read_text() for kept in file.parent.glob("*.damaged-*")] == [content]


async def test_a_full_disk_is_told_and_loses_nothing(assistant, file, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(statefile, "RETRY_S", 0.005)
    await assistant.hears("timer for 1 hour")
    before = file.read_text()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "The disk is full" in await assistant.hears("timer for 2 minutes")
        assert (file.read_text(), len(assistant.alerts.timers)) == (before, 2)
    await until(lambda: '"seconds":120' in file.read_text())


async def test_unstored_timers_leave_the_file_alone(assistant, file):
    await assistant.hears("timer for 1 hour")
    assistant.restart(stored=False)
    await assistant.hears("timer for 1 minute")
    assert await assistant.hears("cancel all timers") == "The timer for 1 minute is cancelled."
    assert '"seconds":3600' in file.read_text()
