import asyncio
import fcntl
import logging
import math
import os
import signal
import tempfile

import pytest

from tests.support.controls import RecordingControls
from tests.support.desktop_session import SESSION_VARIABLES
from tests.support.scene import scene
from voiced.control.lock import single_instance
from voiced.control.server import ControlServer

# A shell's background job ignores Ctrl+C, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def folders(tmp_path_factory):
    return tmp_path_factory.mktemp("xdg")


@pytest.fixture(autouse=True)
def private_folders(folders, monkeypatch):
    """Keep tests away from the user's settings, history and daemon. Models stay shared."""
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"):
        # Not the factory's mktemp, which reads every folder that it has made so far.
        monkeypatch.setenv(name, tempfile.mkdtemp(dir=folders))
    for name in [name for name in os.environ if name.startswith("VOICED_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("LANG", "C.UTF-8")  # the default language follows the locale
    for name in (*SESSION_VARIABLES, "LANGUAGE", "LC_ALL", "LC_MESSAGES"):
        monkeypatch.delenv(name, raising=False)
    # Nor may a test lock the user's screen, or change their volume.
    nowhere = folders / "none"
    monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", f"unix:path={nowhere}")
    monkeypatch.setenv("PULSE_SERVER", f"unix:{nowhere}")


@pytest.fixture(autouse=True)
def share_of_the_cores(request, folders):
    """A `realtime` test waits for the other workers' tests to end, and holds up their next."""
    if not hasattr(request.config, "workerinput"):
        yield
        return
    shared = folders.parents[1]
    with (shared / "cores").open("w") as cores:
        with (shared / "queue").open("w") as queue:
            fcntl.flock(queue, fcntl.LOCK_EX)
            alone = request.node.get_closest_marker("realtime")
            fcntl.flock(cores, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        yield


@pytest.fixture(autouse=True)
def whisper_base_by_default(monkeypatch):
    """Small would make every test that listens slower, and depend on the machine."""
    monkeypatch.setattr("voiced.stt.choice._encoding_ms", lambda: math.inf)


@pytest.fixture(autouse=True)
def logging_as_it_was():
    """A command that runs in this process logs to its test's standard error, which then closes."""
    yield
    for handler in [each for each in logging.root.handlers if type(each) is logging.StreamHandler]:
        logging.root.removeHandler(handler)
    logging.root.setLevel(logging.WARNING)
    logging.getLogger("voiced").setLevel(logging.NOTSET)
    logging.captureWarnings(False)


@pytest.fixture
def controls():
    return RecordingControls()


@pytest.fixture
async def daemon(controls):
    with single_instance():
        async with ControlServer(controls, controls.bus):
            yield controls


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
def systemctl(tmp_path, monkeypatch):
    """Stands in for the real one, which would change the user's own services."""
    script = tmp_path / "systemctl"
    script.write_text('#!/bin/sh\necho "$*" >> "$0.log"\ncat "$0.answer"\n')
    script.chmod(0o755)
    script.with_suffix(".answer").touch()
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    return script


@pytest.fixture
async def served():
    """A real session behind the real socket, in real time. Only its models are stand-ins."""
    async with scene(lead_s=0) as this:
        with single_instance():
            async with ControlServer(this, this.bus):
                yield this
