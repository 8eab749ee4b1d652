import configparser
import subprocess
from pathlib import Path

import pytest

from tests.support.desktop_session import require
from voiced.desktop import entry
from voiced.errors import UsageError, VoicedError
from voiced.service import unit
from voiced.service.checks import checks


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["plain", "my 程序", "100%h $HOME", 'it\'s "a\\b" `c`'])
def test_systemd_and_the_desktop_accept_the_files(folder, tmp_path):
    require("systemd-analyze", "desktop-file-validate")
    program = tmp_path / folder / "voiced"
    program.parent.mkdir()
    program.touch(0o755)
    unit.write_files(program, program.with_name("my.toml"))
    for check in (
        ["systemd-analyze", "--user", "verify", unit.unit_file()],
        ["desktop-file-validate", entry.file()],
    ):
        done = subprocess.run(check, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        assert "voiced" not in done.stdout + done.stderr


def test_the_unit_names_the_program_and_the_settings(monkeypatch):
    monkeypatch.chdir("/")
    unit.write_files(Path("/my tools/voiced"), Path("50% $off.toml"))
    written = configparser.ConfigParser(interpolation=None)
    written.read(unit.unit_file())
    assert written["Service"]["ExecStart"] == '"/my tools/voiced" run --config "/50%% $$off.toml"'
    assert written["Service"]["RestartPreventExitStatus"] == str(UsageError.exit_status)


def test_a_path_cannot_add_lines_to_the_unit():
    with pytest.raises(UsageError, match="unprintable"):
        unit.write_files(Path("/bin/voiced"), Path("a\nb"))
    assert not unit.unit_file().exists()


def test_uninstalling_stops_the_service_and_leaves_no_file(systemctl):
    unit.write_files(Path("/bin/voiced"), None)
    assert unit.uninstall()
    assert "--user disable --now voiced.service" in systemctl.with_suffix(".log").read_text()
    assert not unit.uninstall()


def test_without_systemd_enabling_says_what_to_do(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(VoicedError, match="have your desktop start"):
        unit.enable()


@pytest.mark.parametrize(
    ("enabled", "active", "remedy"),
    [
        ("enabled", "running", ""),
        ("enabled", "failed", "See why"),
        ("enabled", "auto-restart", "See why"),
        ("disabled", "running", "Run"),
    ],
)
async def test_the_doctor_reads_the_services_state(systemctl, enabled, active, remedy):
    unit.write_files(Path("/bin/voiced"), None)
    systemctl.with_suffix(".answer").write_text(f"SubState={active}\nUnitFileState={enabled}\n")
    *_, finding = [found async for found in checks()]
    assert finding.ok == (not remedy)
    assert finding.remedy.startswith(remedy)
