"""Writes configuration files: the commented template, and changes that keep a user's comments."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args, get_origin

import tomlkit
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from voiced import atomic, paths
from voiced.config import keys, loading
from voiced.config.section import Section
from voiced.config.settings import Settings
from voiced.errors import VoicedError

_INTRODUCTION = "# Settings for voiced, each with its default. To change one, remove its #."


def template() -> str:
    return "\n".join([_INTRODUCTION, *_template_lines(Settings(), ())]) + "\n"


def record(file: Path | None, section: str, **values: object) -> None:
    """Sets keys of a section, in the file or else the default one.

    Nothing is written unless the result is a valid configuration.
    """
    file = file or paths.config_file()
    text = loading.read(file) if file.exists() else template()
    loading.parse(text, file)
    document = tomlkit.parse(text)
    document.setdefault(section, {}).update(to_jsonable_python(values))
    text = tomlkit.dumps(document)
    loading.parse(text, file)
    save(file, text)


def save(file: Path, text: str) -> None:
    try:
        atomic.write(file, text.encode(), keep_mode=True)
    except OSError as error:
        raise VoicedError(
            f"Cannot write {file} ({error.strerror}); check its folder's permissions and space."
        ) from error


def _template_lines(section: Section, table: tuple[str, ...]) -> Iterator[str]:
    values = dict(section)
    inner = {name: value for name, value in values.items() if isinstance(value, Section)}
    for name, field in type(section).model_fields.items():
        if name in inner:
            continue
        yield ""
        yield from (f"## {line}" for line in (field.description or "").splitlines())
        if allowed := choices(field):
            yield f"## One of: {', '.join(map(as_toml, allowed))}"
        yield f"# {name} = {'...' if values[name] is None else as_toml(values[name])}"
    for name, value in inner.items():
        yield f"\n[{keys.dotted((*table, name))}]"
        yield from _template_lines(value, (*table, name))


def choices(field: FieldInfo) -> list[object]:
    kinds = keys.kinds_at(field.annotation, ())
    return [each for kind in kinds if get_origin(kind) is Literal for each in get_args(kind)]


def as_toml(value: object) -> str:
    # Inside an array, a table is written on one line.
    array = tomlkit.array()
    array.append(to_jsonable_python(value, exclude_none=True))
    return array.as_string()[1:-1]
