"""The [profiles.NAME] sections."""

from typing import Annotated

from pydantic import Field, StringConstraints

from voiced.config.section import ModelName, Section
from voiced.config.sections.desktop import HotkeyText

DEFAULT = "default"

_Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
_Question = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]


class Profile(Section):
    instructions: Annotated[str, StringConstraints(strip_whitespace=True, max_length=100_000)] = ""
    """Instructions for the model, in addition to llm.system_prompt."""
    model: ModelName | None = Field(None, min_length=1)
    """A model in place of llm.model."""
    voice: ModelName | None = Field(None, min_length=1)
    """A voice in place of speak.voice."""
    tools: tuple[_Phrase, ...] | None = Field(None, max_length=200)
    """The commands and servers of [tools] that the model may call; by default all."""
    prefixes: tuple[_Phrase, ...] | None = Field(None, max_length=20)
    """First words that choose this profile; by default its name."""
    hotkey: HotkeyText = "none"
    """A push-to-talk key of its own, written like desktop.hotkey."""
    cache: bool = False
    """Replay the stored reply to a question that was asked before."""
    cache_ttl_hours: float = Field(24, gt=0, le=87_600)
    """How long a stored reply is used."""
    cache_questions: tuple[_Question, ...] = Field((), max_length=1000)
    """Questions whose replies are stored ahead of time."""

    def spoken_as(self, name: str) -> tuple[str, ...]:
        """The prefixes of this profile, which is called `name`."""
        return (name,) if self.prefixes is None else self.prefixes
