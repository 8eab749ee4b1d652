"""Notices the first hint of a voice over a reply, well before the VAD is sure of one."""

import math

from voiced.vad.base import VADResult

_HINT = 0.15  # the VAD's probability; the echo that the canceller leaves stays below it
_HOLD_S = 0.5  # by then the VAD is sure, or the STT has found a word
_BACK_OFF_S = 5  # so that a ticking clock does not make the reply stutter
_SETTLING_S = 0.5  # of the reply, in which a hint is likelier the breath after the question


class VoiceOnset:
    """A reply is paused on suspicion, not turned down, so that none of it is missed."""

    def __init__(self) -> None:
        self._until = -math.inf
        self._ignore_hints_until = -math.inf

    def update(self, vad: VADResult, at: float, played_s: float) -> None:
        """Take a frame that was captured at `at`, when `played_s` of the reply had been played."""
        is_hint = vad.loud and vad.probability > _HINT and played_s > _SETTLING_S
        if vad.is_onset or (is_hint and at > self._ignore_hints_until):
            self._until = at + _HOLD_S
        if is_hint:
            self._ignore_hints_until = at + _BACK_OFF_S

    def is_suspected(self, now: float) -> bool:
        return now < self._until

    def dismiss(self) -> None:
        """The words are known, or the listening has ended."""
        self._until = -math.inf

    def reset(self) -> None:
        """The reply has ended."""
        self.dismiss()
        self._ignore_hints_until = -math.inf
