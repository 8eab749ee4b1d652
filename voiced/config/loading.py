"""Reads the configuration file, and lets VOICED_SECTION__KEY variables override it."""

import difflib
import json
import os
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any, get_origin

from pydantic import JsonValue

from voiced import paths
from voiced.config import keys
from voiced.config.language import language_code
from voiced.config.settings import Settings
from voiced.errors import UsageError
from voiced.text import encodable

_PREFIX = "VOICED_"
_MAX_CHARACTERS = 4_000_000


def load(file: Path | None = None) -> Settings:
    """The settings from a file and the variables. Only the default file may be absent."""
    if file is None and not paths.config_file().exists():
        return _with_variables(Settings())
    file = file or paths.config_file()
    return _with_variables(parse(read(file), file))


def read(file: Path) -> str:
    try:
        with file.open(encoding="utf-8-sig") as stream:
            text = stream.read(_MAX_CHARACTERS + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {file} ({error.strerror}); check the path.") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{file} is not UTF-8 text; save it as UTF-8.") from error
    if len(text) > _MAX_CHARACTERS:
        raise UsageError(f"{file} is over 4 MB; is it really the configuration file?")
    return text


def parse(text: str, file: Path) -> Settings:
    """The settings that the file would give if it held this text."""
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f'{file} is not valid TOML: {error}; write key = "value".') from error
    return _validated(table, str(file), file.absolute().parent)


def variables() -> dict[str, list[str]]:
    """The VOICED_ variables, each with its setting's key. One that names none is an error."""
    return {name: _key_of(name) for name in os.environ if name.startswith(_PREFIX)}


def _key_of(variable: str) -> list[str]:
    key = variable.removeprefix(_PREFIX).lower().split("__")
    if len(key) < 2 or not all(key) or not keys.kinds_at(Settings, key):
        raise UsageError(f"The variable {variable} names no setting; {_remedy(key)}")
    if key[:-1] == ["speak", "voices"]:  # so that ZH_CN replaces the file's zh
        with suppress(ValueError):
            key[-1] = language_code(key[-1])
    return key


def _remedy(key: list[str]) -> str:
    siblings = [(*key[:-1], name) for name in keys.names_at(Settings, key[:-1])]
    known = [each for each in (*siblings, *keys.all_keys(Settings)) if len(each) > 1]
    names = ["__".join(each) for each in known]
    misplaced = [name for name in names if name.endswith(f"__{key[-1]}")]
    if close := difflib.get_close_matches("__".join(key), names, 1, 0.8) or misplaced:
        return f"did you mean {_PREFIX}{close[0].upper()}?"
    return f"unset it, or write {_PREFIX}SECTION__KEY with a key from `voiced config edit`."


def _validated(table: dict[str, Any], origin: str, folder: Path) -> Settings:
    return Settings.model_validate(table, context={"origin": origin, "folder": folder})


def _with_variables(settings: Settings) -> Settings:
    table = settings.model_dump(exclude_unset=True)
    for name, key in variables().items():
        inner = table
        for section in key[:-1]:
            if not isinstance(inner.get(section), dict):
                inner[section] = {}
            inner = inner[section]
        inner[key[-1]] = _value(name, os.environ[name], keys.kinds_at(Settings, key))
    return _validated(table, f"the {_PREFIX} variables", Path())


def _value(name: str, text: str, kinds: list[Any]) -> object:
    """Lists and tables are JSON, and an empty value clears a setting that may be absent."""
    if encodable(text) != text:
        raise UsageError(f"{name} is not UTF-8 text; correct it.")
    if not text and type(None) in kinds:
        return None
    if JsonValue in kinds:  # no type says that 0.9 is meant as a number
        with suppress(ValueError):
            return json.loads(text)
    is_compound = any(get_origin(k) in (list, tuple, dict) or keys.is_section(k) for k in kinds)
    if is_compound and text.lstrip().startswith(("[", "{")):
        try:
            return json.loads(text)
        except ValueError as error:
            raise UsageError(f'{name} is not valid JSON; write a list as ["a", "b"].') from error
    return text
