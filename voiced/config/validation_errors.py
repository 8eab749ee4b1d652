"""Turns pydantic's validation errors into one sentence that names the key and the remedy."""

import difflib
import re

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from voiced.config import keys
from voiced.config.keys import Key
from voiced.config.section import Section

_NO_SUCH_KEY = "extra_forbidden"
_IN_TOML_WORDS = {
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "dict_type": "a table",
    "float_parsing": "a number",
    "float_type": "a number",
    "int_from_float": "a whole number",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "list_type": "a list in square brackets",
    "model_type": "a section",
    "path_type": "a path in quotes",
    "string_type": "text in quotes",
    "tuple_type": "a list in square brackets",
}


def explain(root: type[Section], error: ValidationError) -> str:
    """Describes the first error. The wrong value is never repeated, since it may be a secret."""
    first, *others = error.errors()
    key = _key(root, first)
    if first["type"] == _NO_SUCH_KEY:
        return _unknown(root, key)
    # A setting whose type is a union fails once for each member.
    problems = [first, *(other for other in others if _key(root, other) == key)]
    problems = [item for item in problems if not item["type"].endswith("_type")] or problems
    wanted = " or ".join(dict.fromkeys(map(_wanted, problems))).replace(" or it must be ", " or ")
    return f"{keys.dotted(key) or 'the configuration'} is wrong; {wanted.rstrip('.')}."


def _key(root: type[Section], problem: ErrorDetails) -> Key:
    """The key that the error is about, without pydantic's labels for the members of a union."""
    key: list[str | int] = []
    for part in problem["loc"]:
        if keys.kinds_at(root, [*key, part]):
            key.append(part)
    return [*key, problem["loc"][-1]] if problem["type"] == _NO_SUCH_KEY else key


def _wanted(problem: ErrorDetails) -> str:
    if problem["type"] in _IN_TOML_WORDS:
        return f"it must be {_IN_TOML_WORDS[problem['type']]}"
    message = problem["msg"].removeprefix("Value error, ").replace(" after validation", "")
    return re.sub(r"^\w+ should", "it must", message)


def _unknown(root: type[Section], key: Key) -> str:
    *table, name = key
    name = str(name).lower().replace("-", "_")
    siblings = keys.names_at(root, table)
    everywhere = list(keys.all_keys(root))

    def nearby(cutoff: float) -> list[Key]:
        return [[*table, near] for near in difflib.get_close_matches(name, siblings, 1, cutoff)]

    def elsewhere(cutoff: float) -> list[Key]:
        close = difflib.get_close_matches(name, [other[-1] for other in everywhere], 1, cutoff)
        return [other for other in everywhere if other[-1] in close]

    suggestions = nearby(1) or elsewhere(1) or nearby(0.6) or elsewhere(0.8)
    problem = f"there is no {keys.dotted(key)}"
    if suggestions:
        return f"{problem}; did you mean {' or '.join(map(keys.dotted, suggestions))}?"
    return f"{problem}; choose from {', '.join(siblings)}."
