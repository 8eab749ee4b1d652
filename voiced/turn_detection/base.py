"""The turn detection interface."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from voiced.pcm import Samples
from voiced.stt.base import Transcription


@dataclass(frozen=True)
class Pause:
    """What is known when the user has stopped speaking for a moment."""

    transcription: Transcription  # of the utterance so far; it has words
    samples: Samples  # the utterance, and as much of the pause as has passed
    last_reply: str = ""  # what the user may be answering
    is_command: bool = False  # the words are a whole built-in command
    interim: bool = False  # the result only steers speculation, so speed matters most


class TurnDetector(ABC):
    """Judges at a pause whether the user has finished. One instance serves many sessions."""

    @abstractmethod
    async def end_probability(self, pause: Pause) -> float:
        """The probability that the turn is over. It is asked again as the pause goes on."""

    def close(self) -> None:  # noqa: B027
        """Release threads and other resources."""
