"""Real desktop entries, whose programs are scripts that note how they were started."""

import json
import os
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.controls import until
from voiced.desktop import applications, launcher
from voiced.skills.desktop.interface import Application

NOTING = """import json, os, sys, time
with open(sys.argv[0] + ".draft", "w") as file:
    json.dump({"arguments": sys.argv[1:], "pid": os.getpid(), "env": dict(os.environ)}, file)
os.rename(sys.argv[0] + ".draft", sys.argv[0] + ".json")
time.sleep(20)
"""


@pytest.fixture
def entry(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_DIRS", str(tmp_path))

    def write(name, *lines, base=tmp_path, newline="\n", start=""):
        file = Path(base, "applications", f"{name}.desktop")
        file.parent.mkdir(parents=True, exist_ok=True)
        keys = ["[Desktop Entry]", "Type=Application", f"Name={name}", "Exec=true", *lines]
        file.write_bytes((start + newline.join(keys)).encode())

    return write


@pytest.fixture
def program(tmp_path, monkeypatch):
    monkeypatch.setenv("DISPLAY", "unused")

    def install(name):
        script = tmp_path / name
        script.write_text(f"#!{sys.executable}\n{NOTING}")
        script.chmod(0o755)
        return script

    yield install
    for note in tmp_path.glob("*.json"):
        psutil.Process(json.loads(note.read_text())["pid"]).kill()


async def started(script):
    note = Path(f"{script}.json")
    await until(note.exists)
    return json.loads(note.read_text())


def test_only_what_a_menu_would_show_and_ends_no_session_is_listed(entry, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CURRENT_DESKTOP", "ubuntu:GNOME")
    entry("plain")
    entry("saved", newline="\r\n", start="\ufeff")
    entry("ours", "OnlyShowIn=GNOME;")
    entry("asphalt")
    for number, line in enumerate(
        [
            "Hidden=true",
            "NoDisplay=true",
            "OnlyShowIn=KDE;",
            "NotShowIn=GNOME;",
            "TryExec=/no/such/program",
            "Type=Link",
            'Exec="unclosed',
            "Exec=",
            "Name=Log Out",
            "Exec=systemctl poweroff",
            "Exec=gnome-session-quit --no-prompt",
            "Exec=xfce4-session-logout",
            "Exec=lxqt-leave",
        ]
    ):
        entry(f"other{number}", line)
    entry("removed")
    entry("removed", "Hidden=true", base=os.environ["XDG_DATA_HOME"])
    (tmp_path / "applications/binary.desktop").write_bytes(bytes(range(256)))
    (tmp_path / "applications/dangling.desktop").symlink_to("gone")
    assert {each.name for each in applications.installed()} == {"plain", "saved", "ours", "asphalt"}


def test_the_keys_of_an_entry_that_was_installed_just_now(entry):
    assert applications.installed() == ()
    entry(
        "org.example.paint-beta",
        "Name = Paint Shop",
        "Name[zh_CN]=画图",
        "Name[fi]=Maali",
        "GenericName=Image Editor",
        "Keywords=draw;sketch;",
        r'Exec="/opt/my paint" --title=%c "a\\$b \\"c\\"" 5%% %i %U',
        "[Desktop Action new]",
        "Name=New Window",
        "Exec=other",
    )
    (found,) = applications.installed()
    assert found == Application(
        "Paint Shop",
        "画图",
        ("/opt/my paint", "--title=Paint Shop", 'a$b "c"', "5%"),
        other_names=("Paint Shop", "画图"),
        program_names=("paint-beta", "Paint"),
        generic_names=("Image Editor",),
        keywords=("draw", "sketch"),
    )


@pytest.mark.slow
async def test_it_starts_with_no_shell_in_a_session_of_its_own(entry, program, monkeypatch):
    monkeypatch.setenv("VOICED_LLM__API_KEY", "secret")
    script = program("paint")
    entry("paint", f"Exec={script} $HOME ; %F")
    assert await launcher.launch(applications.installed()[0]) == "opened"
    note = await started(script)
    assert note["arguments"] == ["$HOME", ";"]
    assert os.getsid(note["pid"]) == note["pid"]
    assert "secret" not in note["env"].values()


@pytest.mark.slow
async def test_a_service_leaves_the_start_to_systemd(program, systemctl, monkeypatch):
    script = program("systemd-run")  # beside the stand-in systemctl, so first on PATH
    monkeypatch.setenv("SYSTEMD_EXEC_PID", str(os.getpid()))
    assert await launcher.launch(Application("Paint", "", ("paint", "$HOME"))) == "opened"
    arguments = (await started(script))["arguments"]
    assert (arguments[0], arguments[-3:]) == ("--user", ["--", "paint", "$$HOME"])


@pytest.mark.slow
async def test_a_start_that_fails_is_not_claimed(monkeypatch):
    assert await launcher.launch(Application("A", "", ("true",))) == "no_display"
    monkeypatch.setenv("DISPLAY", "unused")
    for command, result in [("true", "opened"), ("false", "not_started"), ("/no", "not_started")]:
        assert await launcher.launch(Application("A", "", (command,))) == result
