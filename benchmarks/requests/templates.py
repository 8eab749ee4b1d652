"""Draws sentences from templates.toml."""

import random
import re
import tomllib
from pathlib import Path

DRAWS = 60


def drawn(language):
    """Pairs of a label and a text, the same on every run."""
    file = Path(__file__).with_name("templates.toml")
    table = tomllib.loads(file.read_text(encoding="utf-8"))[language]

    def draw(template, chance):
        def choose(choices):
            return chance.choice(choices.split("|"))

        text = re.sub(r"\(([^()]*)\)", lambda match: choose(match[1]), template)
        return re.sub(r"\{(\w+)\}", lambda match: choose(table["words"][match[1]]), text)

    for label, templates in table["templates"].items():
        for template in templates:
            chance = random.Random(template)
            for text in sorted({draw(template, chance) for _ in range(DRAWS)}):
                yield label, text
