"""Installs and removes the systemd user unit and the desktop entry."""

import re
import subprocess
from pathlib import Path

from platformdirs import user_config_path

from voiced import paths
from voiced.desktop import entry
from voiced.errors import VoicedError

UNIT = "voiced.service"


def unit_file() -> Path:
    return user_config_path() / "systemd/user" / UNIT


def write_files(program: Path, config: Path | None) -> None:
    options = ["--config", str(config.absolute())] if config else []
    command = " ".join(map(_unit_word, entry.command_line(program, "run", *options)))
    template = (paths.bundled("systemd") / UNIT).read_text()
    entry.write(
        unit_file(), re.sub(r"(?m)^ExecStart=.*", lambda _: f"ExecStart={command}", template)
    )
    entry.install(program)


def enable() -> None:
    systemctl("daemon-reload")
    systemctl("enable", UNIT)
    systemctl("restart", "--no-block", UNIT)


def uninstall() -> bool:
    """Whether there was anything to remove. Models, settings and history stay."""
    files = [file for file in (unit_file(), entry.file(), entry.icon_file()) if file.exists()]
    managed = unit_file() in files and has_manager()
    if managed:
        systemctl("disable", "--now", UNIT)
    for file in files:
        file.unlink()
    if managed:
        systemctl("daemon-reload")
    return bool(files)


def is_running() -> bool:
    return systemctl("show", "--property=MainPID", "--value", UNIT).strip() not in ("", "0")


def has_manager() -> bool:
    try:
        systemctl("show", "--property=Version")
    except VoicedError:
        return False
    return True


def systemctl(*arguments: str) -> str:
    command = ["systemctl", "--user", *arguments]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        reason = str(error)
    else:
        if done.returncode == 0:
            return done.stdout
        reason = " ".join(done.stderr.split())
    raise VoicedError(
        f"`{' '.join(command)}` failed ({reason}); try again from a desktop login, "
        "or have your desktop start `voiced run`."
    )


def _unit_word(word: str) -> str:
    return entry.quoted(word, special='"\\').replace("%", "%%").replace("$", "$$")
