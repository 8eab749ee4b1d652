"""The [audio] section."""

from typing import Literal

from pydantic import Field

from voiced.config.section import Section


class AudioSettings(Section):
    input: str | None = Field(None, min_length=1, max_length=256)
    """The microphone: part of a name from `voiced devices`. Absent: the desktop's default."""
    output: str | None = Field(None, min_length=1, max_length=256)
    """The speaker: part of a name from `voiced devices`. Absent: the desktop's default."""
    microphone: Literal["auto", "always", "on-key"] = "auto"
    """When the microphone is open in push-to-talk mode. Auto is on-key for Bluetooth headsets."""
    echo: Literal["cancel", "half-duplex", "off"] = "cancel"
    """In open and wake mode: cancel the echo, stop listening while speaking, or do neither."""
    buffer_ms: int = Field(40, ge=20, le=500)
    """The output buffer. A larger one avoids dropouts under load; a smaller one stops sooner."""
