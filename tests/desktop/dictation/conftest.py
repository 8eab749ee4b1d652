import pytest

from voiced.desktop.dictation import Dictation
from voiced.events import Bus


@pytest.fixture
def failures():
    return []


@pytest.fixture
def bus(failures):
    bus = Bus()
    with bus.subscribed(lambda failure: failures.append(failure.message)):
        yield bus


@pytest.fixture
async def dictation(bus):
    async with Dictation(bus) as dictation:
        yield dictation
