"""What is left of a sentence once its times and its command words are taken out."""

from voiced.skills.patterns import Patterns

SLOT = "@"  # stands in a sentence where a time or a length was; plain text has no such sign


def keywords(text: str, found: Patterns) -> tuple[str, ...]:
    """The words that could be part of an alert's name."""
    return tuple(found["not_a_keyword"].sub(" ", text.replace(SLOT, " ")).split())
