"""Lays down and removes the systemd user unit and the desktop entry."""

import re
import subprocess
from pathlib import Path

from platformdirs import user_config_path, user_data_path

from voiced import paths
from voiced.desktop.environment import APP_ID
from voiced.errors import UsageError, VoicedError

UNIT = "voiced.service"


def unit_file() -> Path:
    return user_config_path() / "systemd/user" / UNIT


def entry_file() -> Path:
    return user_data_path() / "applications" / f"{APP_ID}.desktop"


def lay_down(program: Path, config: Path | None) -> None:
    options = ["--config", str(config.absolute())] if config else []
    if not all(word.isprintable() for word in (str(program), *options)):
        raise UsageError("A unit cannot name a path with unprintable characters; rename it.")
    # Neither format can name just any file as the program, but both can as an argument.
    odd = re.search(r"""["'\\$%=]""", str(program))
    start = ["/bin/sh", "-c", 'exec "$0" "$@"', str(program)] if odd else [str(program)]
    _write(unit_file(), " ".join(map(_unit_word, [*start, "run", *options])))
    _write(entry_file(), " ".join(map(_entry_word, [*start, "watch"])))


def enable() -> None:
    systemctl("daemon-reload")
    systemctl("enable", UNIT)
    systemctl("restart", "--no-block", UNIT)


def uninstall() -> bool:
    """Whether there was anything to remove. Models, settings and history stay."""
    files = [file for file in (unit_file(), entry_file()) if file.exists()]
    managed = unit_file() in files and has_manager()
    if managed:
        systemctl("disable", "--now", UNIT)
    for file in files:
        file.unlink()
    if managed:
        systemctl("daemon-reload")
    return bool(files)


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


def _write(file: Path, command: str) -> None:
    template = (paths.bundled("systemd") / file.name).read_text()
    text = re.sub(r"(?m)^(Exec|ExecStart)=.*", lambda line: f"{line[1]}={command}", template)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
    except OSError as error:
        raise VoicedError(f"Cannot write {file} ({error.strerror}); check its folder.") from None


def _unit_word(word: str) -> str:
    return _quoted(word, special='"\\').replace("%", "%%").replace("$", "$$")


def _entry_word(word: str) -> str:
    """Backslashes are doubled once for the argument, and again for the string that holds it."""
    return _quoted(word, special='"\\`$').replace("\\", "\\\\").replace("%", "%%")


def _quoted(word: str, special: str) -> str:
    if re.fullmatch(r"[\w/.-]+", word):
        return word
    return '"' + "".join(f"\\{letter}" if letter in special else letter for letter in word) + '"'
