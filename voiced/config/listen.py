from typing import Literal

from pydantic import Field

from voiced.config.section import Section

Mode = Literal["push-to-talk", "open", "wake"]


class ListenSettings(Section):
    mode: Mode = "push-to-talk"
    """What starts a turn: the key, any speech, or the wake word."""
    language: str | list[str] = Field("en", min_length=1)
    """A Whisper language code, or a list to choose among."""
    model: str = "base"
    """Whisper: a catalogue name, a hub repository or a folder."""

    @property
    def languages(self) -> list[str]:
        return [self.language] if isinstance(self.language, str) else self.language
