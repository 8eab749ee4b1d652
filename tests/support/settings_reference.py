"""Prints docs/settings.md, from the sections' own docstrings."""

from collections.abc import Iterator
from typing import get_args, get_origin

from pydantic.fields import FieldInfo

from voiced.config import keys
from voiced.config.section import Section
from voiced.config.settings import Settings
from voiced.config.writing import as_toml, choices

_INTRODUCTION = """\
# Settings

Every key of [the configuration file](configuration.md#the-file). A variable such as
`VOICED_LISTEN__MODE` overrides `mode` in `[listen]`. This page is generated:
`python -m tests.support.settings_reference > docs/settings.md`."""
_BOUNDS = {"ge": "at least", "gt": "over", "le": "at most", "lt": "under"}
_LONGEST_DEFAULT = 40  # a longer one would squeeze the table


def reference() -> str:
    return "\n".join([_INTRODUCTION, *_inner_tables(Settings, "")])


def _inner_tables(section: type[Section], prefix: str) -> Iterator[str]:
    for name, field in section.model_fields.items():
        if inner := _table_in(field):
            suffix = "" if inner is field.annotation else ".NAME"
            yield from _table(inner, f"{prefix}{name}{suffix}", field.description)


def _table_in(field: FieldInfo) -> type[Section] | None:
    """The section that the key holds, alone or under names of the user's choice."""
    kind = field.annotation
    kind = get_args(kind)[1] if get_origin(kind) is dict else kind
    return kind if keys.is_section(kind) else None


def _table(section: type[Section], name: str, description: str | None) -> Iterator[str]:
    yield f"\n## `[{name}]`\n"
    if description:
        yield f"{description}\n"
    yield "| key | default | meaning |\n| --- | --- | --- |"
    for key, field in section.model_fields.items():
        if not _table_in(field):
            cells = f"`{key}`", _default(field), _meaning(field)
            yield f"| {' | '.join(cell.replace('|', r'\|') for cell in cells)} |"
    yield from _inner_tables(section, f"{name}.")


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    default = field.get_default(call_default_factory=True)
    if default in (None, [], (), {}):
        return "none"
    text = as_toml(default)
    return f"`{text}`" if len(text) <= _LONGEST_DEFAULT else "see `voiced config`"


def _meaning(field: FieldInfo) -> str:
    sentences = [" ".join((field.description or "").split())]
    if allowed := choices(field):
        sentences.append(f"One of {', '.join(f'`{as_toml(each)}`' for each in allowed)}.")
    bounds = [
        f"{words} {getattr(rule, kind):,}"
        for kind, words in _BOUNDS.items()
        for rule in field.metadata
        if hasattr(rule, kind)
    ]
    if bounds:
        sentences.append(f"{' and '.join(bounds).capitalize()}.")
    return " ".join(sentences)


if __name__ == "__main__":
    print(reference())
