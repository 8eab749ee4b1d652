"""Which keys exist and what they hold, read from the sections' annotations."""

from collections.abc import Iterator, Sequence
from types import UnionType
from typing import Annotated, Any, TypeGuard, Union, get_args, get_origin

from voiced.config.section import Section

Key = Sequence[str | int]


def dotted(key: Key) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in key)[1:]


def is_section(kind: Any) -> TypeGuard[type[Section]]:
    return isinstance(kind, type) and issubclass(kind, Section)


def kinds_at(root: Any, key: Key) -> list[Any]:
    """The types that the key may hold; none if there is no such key."""
    kinds = list(_alternatives(root))
    if not key:
        return kinds
    return [
        found
        for kind in kinds
        for inner in _inside(kind, key[0])
        for found in kinds_at(inner, key[1:])
    ]


def names_at(root: type[Section], key: Key) -> list[str]:
    """The keys that may stand in the table with this key."""
    return [name for kind in kinds_at(root, key) if is_section(kind) for name in kind.model_fields]


def all_keys(root: type[Section], table: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for name in names_at(root, table):
        yield (*table, name)
        yield from all_keys(root, (*table, name))


def _alternatives(kind: Any) -> Iterator[Any]:
    if get_origin(kind) is Annotated:
        yield from _alternatives(get_args(kind)[0])
    elif get_origin(kind) in (Union, UnionType):
        for member in get_args(kind):
            yield from _alternatives(member)
    else:
        yield kind


def _inside(kind: Any, part: str | int) -> Iterator[Any]:
    if is_section(kind) and part in kind.model_fields:
        yield kind.model_fields[str(part)].annotation
    elif get_origin(kind) is dict:
        yield get_args(kind)[1]
    elif get_origin(kind) in (list, tuple) and isinstance(part, int):
        yield get_args(kind)[0]
