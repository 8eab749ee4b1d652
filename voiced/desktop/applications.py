"""The installed applications, from their XDG desktop entries."""

import os
import re
import shlex
import shutil
from functools import lru_cache
from pathlib import Path

from platformdirs import user_data_path

from voiced.desktop.environment import desktop_names
from voiced.skills.desktop.interface import Application

LARGEST_ENTRY = 1_000_000

_MAIN_GROUP = re.compile(r"^\[Desktop Entry\][ \t]*\n(.*?)(?=^\[|\Z)", re.M | re.S)
_ESCAPES = {"s": " ", "n": "\n", "t": "\t", "r": "\r", "\\": "\\"}
# A television can say "open shut down".
_ENDS_SESSION = re.compile(
    r"(?<![a-z])(shut.?down|power.?off|reboot|restart|halt|log.?(out|off)|sign.?out|suspend"
    r"|hibernate|session.quit|leave|systemctl|loginctl|uninstall)(?![a-z])",
    re.I,
)


def installed() -> tuple[Application, ...]:
    """The entries are read again only when a folder has changed, as it does on an installation."""
    shared = os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share"
    bases = [user_data_path(), *map(Path, shared.split(":"))]
    folders = [base / "applications" for base in bases if base.is_absolute()]
    stamps = tuple((folder, _changed_at(folder)) for folder in folders)
    language = re.split(r"[_.@]", os.environ.get("LANG", ""))[0] or "en"
    return _read_all(stamps, tuple(desktop_names()), language)


def _changed_at(folder: Path) -> int | None:
    try:
        return folder.stat().st_mtime_ns
    except OSError:
        return None


@lru_cache(1)
def _read_all(
    stamps: tuple[tuple[Path, int | None], ...], desktops: tuple[str, ...], language: str
) -> tuple[Application, ...]:
    files: dict[str, Path] = {}
    for folder, changed_at in stamps:
        for file in sorted(folder.rglob("*.desktop")) if changed_at is not None else ():
            # The first of an id wins, which is how a user hides one of the system's.
            files.setdefault("-".join(file.relative_to(folder).parts), file)
    entries = ((file, _keys(file, language)) for file in files.values())
    found = (_application(file, keys) for file, keys in entries if _is_shown(keys, desktops))
    return tuple(filter(None, found))


def _keys(file: Path, language: str) -> dict[str, str]:
    """Translations into other languages are most of a file, and are left out."""
    try:
        if not file.is_file() or file.stat().st_size > LARGEST_ENTRY:
            return {}
        group = _MAIN_GROUP.search(file.read_text(encoding="utf-8-sig", errors="replace"))
    except OSError:
        return {}
    locale = rf"\[(?:en|zh|{re.escape(language)})(?![a-z])[^\]\n]*\]"
    line = rf"\n[ \t]*([A-Za-z-]+(?:{locale})?)[ \t]*=(.*)"
    pairs = re.findall(line, f"\n{group[1]}") if group else []
    return {key: _unescaped(value.strip()) for key, value in pairs}


def _unescaped(value: str) -> str:
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[0]), value)


def _is_shown(keys: dict[str, str], desktops: tuple[str, ...]) -> bool:
    def names_this_desktop(key: str) -> bool:
        return any(name and name in desktops for name in keys.get(key, "").lower().split(";"))

    return (
        keys.get("Type") == "Application"
        and "true" not in (keys.get("Hidden"), keys.get("NoDisplay"))
        and (not keys.get("OnlyShowIn") or names_this_desktop("OnlyShowIn"))
        and not names_this_desktop("NotShowIn")
        and (not keys.get("TryExec") or bool(shutil.which(keys["TryExec"])))
    )


def _application(file: Path, keys: dict[str, str]) -> Application | None:
    def translations(key: str) -> list[str]:
        return [value for name, value in keys.items() if name.partition("[")[0] == key]

    name = keys.get("Name", "")
    command = _command(file, keys)
    if not (name and command) or _ENDS_SESSION.search(f"{file.stem} {name} {keys['Exec']}"):
        return None
    # People say "Firefox" for "Firefox ESR", and "GIMP" for "GNU Image Manipulation Program".
    short_id = file.stem.rpartition(".")[2]
    first_word = name.split()[0]
    is_brand = first_word.casefold() in re.split(r"[-_]", short_id.casefold())[:1]
    return Application(
        name=name,
        mandarin_name=keys.get("Name[zh_CN]") or keys.get("Name[zh]") or name,
        command=command,
        folder=Path(keys["Path"]) if keys.get("Path") else None,
        other_names=tuple(translations("Name")),
        program_names=(short_id, first_word) if is_brand else (short_id,),
        generic_names=tuple(translations("GenericName")),
        keywords=tuple(filter(None, ";".join(translations("Keywords")).split(";"))),
        needs_terminal=keys.get("Terminal") == "true",
    )


def _command(file: Path, keys: dict[str, str]) -> tuple[str, ...]:
    """The `Exec` line as arguments, with no file or address to open."""
    codes = {"%": "%", "c": keys.get("Name", ""), "k": str(file)}
    try:
        # shlex would keep the backslash that the specification asks for before these two.
        words = shlex.split(re.sub(r"\\([$`])|(\\.)", r"\1\2", keys.get("Exec", "")))
    except ValueError:
        return ()
    return tuple(
        re.sub(r"%(.)", lambda found: codes.get(found[1], ""), word)
        for word in words
        if not re.fullmatch(r"%[^%ck]", word)
    )
