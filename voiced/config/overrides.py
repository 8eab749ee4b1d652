"""Compares the settings that a command was given with a daemon's, without sending their values."""

import hashlib
import json
from itertools import takewhile
from pathlib import Path

from pydantic import SecretStr

from voiced.config import loading
from voiced.config.settings import Settings

_NO_SUCH_KEY = "absent"


def given_keys(file: Path | None) -> list[str]:
    """The dotted keys that this process was given.

    They are every section if a file is named, and the key of each VOICED_ variable.
    """
    given = set(Settings.model_fields) if file else set()
    for key in loading.variables().values():
        # A name with a dot in it cannot stand in a dotted key, so its whole table does.
        given.add(".".join(takewhile(lambda name: "." not in name, key)))
    return sorted(given)


def digest(settings: Settings, key: str) -> str:
    """A hash of the value at a dotted key, which is the same for equal values in any process.

    A key that these settings lack gives a string that is no value's hash.
    """
    value = settings.model_dump()
    for name in key.split("."):
        if not isinstance(value, dict) or name not in value:
            return _NO_SUCH_KEY
        value = value[name]
    text = json.dumps([key, _canonical(value)], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def _canonical(value: object) -> object:
    match value:
        case dict():
            return {name: _canonical(item) for name, item in value.items()}
        case list() | tuple():
            return [_canonical(item) for item in value]
        case SecretStr():
            return value.get_secret_value()
        case Path():
            return str(value.absolute())  # the two processes have different working directories
        case float() if value.is_integer():
            return int(value)  # a default of 5 stays an int, but a given 5 becomes 5.0
        case _:
            return value
