from typing import Literal

from voiced.config.section import Section


class SpeakSettings(Section):
    voice: str = "en_US-ljspeech-medium"
    first_chunk: Literal["clause", "sentence"] = "clause"
    cues: bool = True
