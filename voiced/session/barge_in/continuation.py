"""The moment after a spoken turn's commit in which the user may still add to the question."""

import asyncio
import math

from voiced.session.agent_turn.turn import AgentTurn

# Each of these keeps the window open.
AFTER_SPEECH_S = 1.5
AFTER_COMMIT_S = 0.7
AFTER_FIRST_SOUND_S = 1.0

LISTENING_AFTER_TAP_S = 3.0  # at most, in push-to-talk mode
_LONGEST_PAUSE_S = 3.0  # whoever speaks again after longer is prompting a slow reply
_MOST_PLAYED_S = 1.6  # a noise can hold the window open while the reply plays on


class ContinuationWindow:
    """Until it closes, its turn neither ends nor does anything that cannot be undone.

    `speech_end` is None if the user ended the question with the key.
    """

    def __init__(self, turn: AgentTurn, speech_end: float | None, longest_s: float) -> None:
        self.turn = turn
        self._now = asyncio.get_running_loop().time
        self._latest = self._now() + longest_s
        self._earliest = -math.inf
        self._speech_end = speech_end
        if speech_end is not None:
            self._earliest = max(speech_end + AFTER_SPEECH_S, self._now() + AFTER_COMMIT_S)
        turn.keep_provisional()

    @property
    def is_within_pause(self) -> bool:
        """Whether speech that began now would show that a mere pause had ended the turn."""
        return self._speech_end is not None and self._now() < self._speech_end + _LONGEST_PAUSE_S

    def extend(self) -> None:
        """An "um" or a cough has ended, and the words may still be to come."""
        if self.turn.played_s < AFTER_FIRST_SOUND_S:
            self._earliest = max(self._earliest, self._now() + AFTER_COMMIT_S)

    def has_passed(self, *, user_is_talking: bool) -> bool:
        turn = self.turn
        now = self._now()
        if turn.played_s > _MOST_PLAYED_S:
            return True
        if user_is_talking:
            return False
        has_asked_back = turn.is_delivered and turn.reply.rstrip().endswith(("?", "？"))
        if has_asked_back or now > self._latest:
            return True
        if now < self._earliest:
            return False
        if turn.first_sound_at is None:
            return turn.is_waiting_to_be_final
        return now > turn.first_sound_at + AFTER_FIRST_SOUND_S

    def close(self) -> None:
        self.turn.finalise()
