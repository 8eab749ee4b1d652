"""`voiced service` and `voiced doctor`, run as a user runs them."""

import json
import socket

import pytest

from tests.support.controls import VOICED, run_voiced
from voiced import models
from voiced.config import load
from voiced.desktop import entry
from voiced.service import unit

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def nothing_else_running(monkeypatch, tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{unused.getsockname()[1]}")
        monkeypatch.setenv("PULSE_SERVER", f"unix:{tmp_path}/none")
        yield


async def test_installing_settles_the_back_end_and_enables_the_unit(systemctl, tmp_path):
    config = tmp_path / "my.toml"
    config.write_text('# Mine.\n[listen]\nmodel = "tiny"\n')
    status, output, errors = await run_voiced("service", "install", "--config", config)
    assert (status, output) == (0, ""), errors
    assert config.read_text().startswith("# Mine.\n")
    assert load(config).llm.backend == "embedded"
    assert models.is_stored("whisper", "tiny")
    assert models.is_stored("chat", None)
    assert f"ExecStart={VOICED} run --config {config}\n" in unit.unit_file().read_text()
    assert "--user enable voiced.service" in systemctl.with_suffix(".log").read_text()

    assert (await run_voiced("service", "uninstall"))[0] == 0
    assert not unit.unit_file().exists()
    assert not entry.file().exists()


async def test_a_wrong_configuration_installs_nothing(systemctl, tmp_path):
    config = tmp_path / "my.toml"
    config.write_text('[desktop]\nhotkey = "hyper+x"\n')
    status, _, errors = await run_voiced("service", "install", "--config", config)
    assert status == 2
    assert "desktop.hotkey" in errors
    assert not unit.unit_file().exists()


async def test_on_a_bare_machine_every_fault_has_a_remedy(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    status, output, _ = await run_voiced("doctor", "--json")
    faults = [found for found in map(json.loads, output.splitlines()) if not found["ok"]]
    assert status == 1
    assert {"whisper", "voice", "hotkey"} <= {fault["subject"] for fault in faults}
    assert all(fault["remedy"] for fault in faults)


async def test_the_doctor_names_a_tool_that_cannot_start(tmp_path):
    config = tmp_path / "my.toml"
    config.write_text(
        '[tools.commands.good]\ndescription = "Fine."\nrun = ["true"]\n'
        '[tools.commands.bad]\ndescription = "Gone."\nrun = ["no-such-program"]\n'
    )
    _, output, _ = await run_voiced("doctor", "--json", "--config", config)
    (found,) = [f for f in map(json.loads, output.splitlines()) if f["subject"] == "tools"]
    assert (found["ok"], found["detail"]) == (False, "bad cannot start no-such-program")
