"""The [speak] section."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints, field_validator

from voiced.config.address import WyomingUrl
from voiced.config.language import language_code
from voiced.config.section import ModelName, Section

DEFAULT_VOICE = "en_US-ljspeech-medium"

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4096)]
_Voice = Annotated[ModelName, StringConstraints(min_length=1, max_length=4096)]
_Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]


class SpeakSettings(Section):
    voice: _Voice = DEFAULT_VOICE
    """A Piper or Kokoro voice's name, or Piper's .onnx file; with `url`, the server's own name."""
    url: WyomingUrl | None = None
    """A Wyoming server, as tcp://host:port, that speaks in place of the local voices."""
    voices: dict[_Phrase, _Voice] = Field(default_factory=dict, max_length=20)
    """A voice for each language code, in place of the catalogue's choice."""
    rate: float = Field(1.0, ge=0.5, le=2.0)
    """The speaking rate; 1 is the voice's own."""
    volume: float = Field(1.0, ge=0.0, le=2.0)
    """Loudness; 1 is normal."""
    pronounce: dict[_Phrase, _Phrase] = Field(default_factory=dict, max_length=2000)
    """Words or phrases, and what to say in their place."""
    first_chunk: Literal["clause", "sentence"] = "clause"
    """Start with the first words, or wait for the whole first sentence."""
    cues: bool = True
    """Short tones for listening and failure."""

    @field_validator("voices")
    @classmethod
    def _by_code(cls, voices: dict[str, str]) -> dict[str, str]:
        by_code: dict[str, str] = {}
        for tag, voice in voices.items():
            if by_code.setdefault(code := language_code(tag), voice) != voice:
                raise ValueError(f'it has two voices for "{code}", so remove one')
        return by_code
