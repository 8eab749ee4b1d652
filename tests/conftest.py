import os
import signal

import pytest

from tests.support.desktop_session import SESSION_VARIABLES

# A shell's background job ignores Ctrl+C, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    """Keep tests away from the user's settings, history and daemon. Models stay shared."""
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp("xdg")))
    for name in [name for name in os.environ if name.startswith("VOICED_")]:
        monkeypatch.delenv(name)
    for name in SESSION_VARIABLES:
        monkeypatch.delenv(name, raising=False)
