"""The voice activity detection interface."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

from voiced.pcm import Frame

SPEECH_PROBABILITY = 0.5  # from which a sound counts as speech


@dataclass(frozen=True, slots=True)
class VADResult:
    """What one frame holds. The three flags give the edges of speech more exactly than a model."""

    probability: float = 0.0  # of speech
    loud: bool = False  # stands out from the background, be it speech or not
    speech: bool = False  # any speech sound, a final "s" included
    vowel: bool = False  # the body of a syllable

    @classmethod
    def from_probability(cls, probability: float) -> Self:
        """For a VAD that knows only a probability: over one half counts as speech."""
        speech = probability > SPEECH_PROBABILITY
        return cls(probability, loud=speech, speech=speech, vowel=speech)

    @property
    def is_onset(self) -> bool:
        """Whether an utterance may begin with this frame."""
        return self.speech and self.probability > SPEECH_PROBABILITY


SILENCE = VADResult()


class VAD(ABC):
    """Detects speech frame by frame. It has state, so each session needs its own."""

    @abstractmethod
    def process(self, frame: Frame) -> VADResult:
        """Classify the next frame. This runs on the event loop, 100 times a second."""

    def skip(self, frame: Frame) -> None:  # noqa: B027
        """Take the next frame when no result is needed, as while waiting for the key."""

    def reset(self) -> None:  # noqa: B027
        """Forget recent speech, so that the end of one utterance does not begin the next."""
