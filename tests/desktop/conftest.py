import asyncio
import os

import pytest

from tests.support.controls import until
from tests.support.desktop_session import SESSION_VARIABLES, private_bus, xvfb
from voiced.config.sections.desktop import DesktopSettings
from voiced.desktop import hotkeys
from voiced.login import DESKTOP_VARIABLES


@pytest.fixture(autouse=True)
def no_desktop(monkeypatch):
    for name in (*SESSION_VARIABLES, *DESKTOP_VARIABLES):
        monkeypatch.setenv(name, os.environ.get(name, ""))  # so that it is put back in any case
        monkeypatch.delenv(name)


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

        async def stop(self):
            self.task.cancel()
            await asyncio.wait([self.task])

    return Hotkey
