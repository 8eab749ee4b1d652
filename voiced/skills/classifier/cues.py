"""The classes of Mandarin words that a sentence holds."""

import re
import tomllib
from pathlib import Path

_GROUPS = {
    group: {name: re.compile(pattern, re.VERBOSE) for name, pattern in classes.items()}
    for group, classes in tomllib.loads(
        Path(__file__).with_name("cues.toml").read_text(encoding="utf-8")
    ).items()
}


def cues(normalised: str) -> list[str]:
    """The classes' names, and one more for the set of groups that they come from."""
    text = normalised.replace(" ", "")
    found = {
        name: group
        for group, classes in _GROUPS.items()
        for name, pattern in classes.items()
        if pattern.search(text)
    }
    return [*found, f"({' '.join(sorted(set(found.values())))})"]
