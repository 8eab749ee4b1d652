import pytest

from tests.support.controls import RecordingControls
from voiced.desktop.server import ControlServer, single_instance


@pytest.fixture
def controls():
    return RecordingControls()


@pytest.fixture
async def daemon(controls):
    with single_instance():
        async with ControlServer(controls, controls.bus):
            yield controls
