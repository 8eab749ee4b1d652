"""Decides when to cut a chunk, from how fast tokens come and how fast synthesis is."""

from voiced.tts.chunker import FIRST_SIZE, LONGEST_SIZE

_LETTER_S = 0.04  # the least that a letter lasts; short words are said quickly
_TOKENS_TO_COVER = 1.2  # the next word has begun to arrive by the time this one is confirmed
_SPEECH_TOKEN_S = 0.25  # a model slower than this cannot keep up with the voice
_SPARE_S = 0.1
_UNNOTICED_GAP_S = 0.08  # about the silence before a "p" or a "t"
_EMPTY_LEAD_S = 0.005  # a lead this small is only what the resampler keeps back
_FIXED_COST = 30  # in letters: what synthesis costs however short the chunk is
_SMOOTHING = 0.75


class ChunkScheduler:
    """Keeps running averages of both speeds. `lead_s` is the audio that is still unplayed."""

    def __init__(self) -> None:
        self._token_s: float | None = None
        self._synthesis_s = 0.001  # for each letter, until the chunk's first sound

    def record_token(self, gap_s: float) -> None:
        gap_s = min(gap_s, 2 * _SPEECH_TOKEN_S)  # a tool call is not the model's pace
        self._token_s = gap_s if self._token_s is None else _smoothed(self._token_s, gap_s)

    def record_synthesis(self, size: int, took_s: float) -> None:
        self._synthesis_s = _smoothed(self._synthesis_s, took_s / (size + _FIXED_COST))

    def slack_s(self, lead_s: float, size: int) -> float:
        """How long a chunk of this size can still wait for more words."""
        return lead_s - _SPARE_S - 2 * self._synthesis_s * (size + _FIXED_COST)

    def min_size(self, lead_s: float) -> float:
        """The size of a chunk that will last until the one after it is ready."""
        token_s = self._token_s or 0.0
        if token_s > _SPEECH_TOKEN_S:
            return LONGEST_SIZE  # stalls are certain, so let them fall between clauses
        if lead_s > _EMPTY_LEAD_S:
            return 0
        # The next word is synthesised while the token that confirms it is on its way.
        next_s = max(_TOKENS_TO_COVER * token_s, self._synthesis_s * _FIXED_COST)
        return max((next_s - _UNNOTICED_GAP_S) / _LETTER_S, 1)

    def max_size(self, lead_s: float) -> float:
        """The size of a chunk that can be started before the lead runs out."""
        return max(FIRST_SIZE, lead_s / 2 / self._synthesis_s - _FIXED_COST)


def _smoothed(average: float, latest: float) -> float:
    return _SMOOTHING * average + (1 - _SMOOTHING) * latest
