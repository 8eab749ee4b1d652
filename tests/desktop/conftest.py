import asyncio
import os

import pytest

from tests.support.controls import RecordingControls, until
from tests.support.desktop_session import SESSION_VARIABLES, private_bus, xvfb
from voiced.config.desktop import DesktopSettings
from voiced.desktop import hotkeys
from voiced.desktop.server import ControlServer, single_instance


@pytest.fixture(autouse=True)
def no_desktop(monkeypatch):
    for name in (*SESSION_VARIABLES, "XAUTHORITY"):
        monkeypatch.setenv(name, os.environ.get(name, ""))  # so that it is put back in any case
        monkeypatch.delenv(name)


@pytest.fixture
def controls():
    return RecordingControls()


@pytest.fixture
async def daemon(controls):
    with single_instance():
        async with ControlServer(controls, controls.bus):
            yield controls


@pytest.fixture
def bus_address():
    with private_bus() as address:
        yield address


@pytest.fixture
def display(monkeypatch):
    with xvfb() as name:
        monkeypatch.setenv("DISPLAY", name)
        yield name


@pytest.fixture
async def background():
    """Starts tasks that end with the test."""
    tasks = []

    def start(coroutine):
        tasks.append(asyncio.create_task(coroutine))
        return tasks[-1]

    yield start
    for task in tasks:
        task.cancel()
    for outcome in await asyncio.gather(*tasks, return_exceptions=True):
        assert not isinstance(outcome, Exception)


@pytest.fixture
def hotkey(controls, background, monkeypatch):
    monkeypatch.setattr(hotkeys, "FIRST_RETRY", 0.02)
    monkeypatch.setattr(hotkeys, "LONGEST_RETRY", 0.02)

    class Hotkey:
        def __init__(self, extra=(), **settings):
            self.told = [""]
            self.task = background(
                hotkeys.listen(
                    DesktopSettings(**settings),
                    controls,
                    controls.bus,
                    self.told.append,
                    dict(extra),
                )
            )

        async def says(self, words):
            await until(lambda: words in self.told[-1])

    return Hotkey


@pytest.fixture
def systemctl(tmp_path, monkeypatch):
    """Stands in for the real one, which would change the user's own services."""
    script = tmp_path / "systemctl"
    script.write_text('#!/bin/sh\necho "$*" >> "$0.log"\ncat "$0.answer"\n')
    script.chmod(0o755)
    script.with_suffix(".answer").touch()
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    return script
