"""The desktop entry, by whose name the portals, the tray and notifications know voiced."""

import re
import shutil
from pathlib import Path

from platformdirs import user_data_path

from voiced import paths
from voiced.desktop.environment import APP_ID
from voiced.errors import UsageError, VoicedError

ICON = Path(__file__).with_name("icon.svg")


def file() -> Path:
    return user_data_path() / "applications" / f"{APP_ID}.desktop"


def icon_file() -> Path:
    return user_data_path() / "icons/hicolor/scalable/apps" / f"{APP_ID}.svg"


def install(program: Path) -> None:
    write(icon_file(), ICON.read_text())
    template = (paths.bundled("systemd") / file().name).read_text()
    line = f"Exec={exec_value(program, 'watch')}"
    write(file(), re.sub(r"(?m)^Exec=.*", lambda _: line, template))


def ensure_installed() -> None:
    """Desktops ignore an entry whose program is gone, so that one is written again too."""
    try:
        program = re.search(r'(?m)^Exec=(?:"([^"]+)"|(\S+))', file().read_text(errors="replace"))
    except OSError:
        program = None
    if not (program and shutil.which(program[1] or program[2])):
        install(paths.executable())


def write(target: Path, text: str) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text, encoding="utf-8")
    except OSError as error:
        raise VoicedError(f"Cannot write {target} ({error.strerror}); check its folder.") from None


def command_line(program: Path, *arguments: str) -> list[str]:
    """Entries and units cannot name just any file as the program, but can as an argument."""
    if not all(word.isprintable() for word in (str(program), *arguments)):
        raise UsageError("A unit cannot name a path with unprintable characters; rename it.")
    if re.search(r"""["'\\$%=]""", str(program)):
        return ["/bin/sh", "-c", 'exec "$0" "$@"', str(program), *arguments]
    return [str(program), *arguments]


def exec_value(program: Path, *arguments: str) -> str:
    """Backslashes are doubled once for the argument, and again for the string that holds it."""
    words = (quoted(word, special='"\\`$') for word in command_line(program, *arguments))
    return " ".join(words).replace("\\", "\\\\").replace("%", "%%")


def quoted(word: str, special: str) -> str:
    if re.fullmatch(r"[\w/.-]+", word):
        return word
    return '"' + "".join(f"\\{letter}" if letter in special else letter for letter in word) + '"'
