"""The turn detection interface."""

from abc import ABC, abstractmethod

from voiced.pcm import Samples
from voiced.stt.base import Transcription


class TurnDetector(ABC):
    """Judges at a pause whether the user has finished. One instance serves many sessions."""

    @abstractmethod
    async def end_probability(self, transcription: Transcription, samples: Samples) -> float:
        """The probability that the utterance is complete, given all its text and audio so far."""
