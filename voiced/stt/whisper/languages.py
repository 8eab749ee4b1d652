"""Which language to write an utterance in, and whether it is in none of those that are set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from voiced.stt.whisper.decoding import Decoded

# Of a short English command, Whisper often gives another language a slightly better chance.
_SHORT_S = 2.5
_ENGLISH_ODDS = 3

# Speech is foreign if it lasts this long, and the set languages together have less than this
# chance, and the mean log-probability of the text is under this. An accent lowers only the chance.
_FOREIGN = ((1.3, 0.05, -0.3), (3.0, 0.15, -0.9))
_PERHAPS_FOREIGN = (0.0, 0.25, -0.6)
_NO_SPEECH = 0.75  # Whisper takes noise for Nynorsk; small gives short speech up to 0.7


@dataclass(frozen=True)
class LanguageGuess:
    """Whisper's probabilities for the languages that are set, which others leave under 1 in all."""

    chances: Mapping[str, float]
    seconds: float

    @classmethod
    def certain(cls, language: str) -> LanguageGuess:
        return cls({language: 1}, 0)

    @property
    def language(self) -> str:
        odds = {"en": _ENGLISH_ODDS} if self.seconds < _SHORT_S else {}
        return max(self.chances, key=lambda code: self.chances[code] * odds.get(code, 1))

    def is_foreign(self, decoded: Decoded) -> bool:
        return any(self._is_under(limits, decoded) for limits in _FOREIGN)

    def may_be_foreign(self, decoded: Decoded) -> bool:
        """Whether it is, or more of it may show that."""
        return self._is_under(_PERHAPS_FOREIGN, decoded) or self.is_foreign(decoded)

    def _is_under(self, limits: Sequence[float], decoded: Decoded) -> bool:
        seconds, chance, confidence = limits
        return (
            self.seconds >= seconds
            and sum(self.chances.values()) < chance
            and decoded.mean_log_probability < confidence
            and decoded.no_speech_probability < _NO_SPEECH
        )
