"""The classes of words that a sentence holds, such as "names an appliance" or "asks why".

They tell the classifier which wordings are alike, where the fitted sentences are too few for that.
It learns what each class and each pair of classes says about the topic, so fit it again after any
change to the regular expressions in the TOML files.
"""

import re
import tomllib
from functools import cache
from pathlib import Path

from voiced.skills.wording import Language

_POLITE = (
    r"((hey|ok|okay|please|now|and|just|also|(can|could|would|will) you"
    r"|i( would|'d)? (want|need|like)( you)? to) )*"
)


def cues(normalised: str, language: Language) -> list[str]:
    """The classes' names, and one more for the set of groups that they come from."""
    text = normalised.replace(" ", "") if language == "zh" else normalised
    found = {name: group for group, name, pattern in _classes(language) if pattern.search(text)}
    return [*found, f"({' '.join(sorted(set(found.values())))})"]


@cache
def _classes(language: Language) -> list[tuple[str, str, re.Pattern[str]]]:
    groups = tomllib.loads(Path(__file__).with_name(f"{language}.toml").read_text(encoding="utf-8"))
    edge = r"\b" if language == "en" else ""
    return [
        (group, name, re.compile(f"{edge}(?:{_expanded(pattern)}){edge}"))
        for group, classes in groups.items()
        for name, pattern in classes.items()
    ]


def _expanded(pattern: str) -> str:
    return pattern.replace("\n", "").replace("POLITE", _POLITE)
