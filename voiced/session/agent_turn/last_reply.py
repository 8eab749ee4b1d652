"""What "repeat that", "cancel it", `voiced copy` and a "yes" to "Shall I go on?" refer to."""

import time
from dataclasses import replace

from voiced.events import TurnEnded
from voiced.expiry import has_expired
from voiced.request import Request
from voiced.responses.base import Previous
from voiced.session.agent_turn.turn import AgentTurn
from voiced.skills.base import FollowUp

FOLLOW_UP_MINUTES = 2
CHAT_MINUTES = 15  # a step of a recipe takes a while


class LastReply:
    """It starts from the stored history's, and expires when the history does."""

    def __init__(self, forget_after_minutes: float) -> None:
        self._minutes = forget_after_minutes
        self._text = ""
        self._at = 0.0  # on the wall clock, which runs through suspends and restarts
        self._truncated: Request | None = None
        self._previous = Previous()
        self._previous_at = 0.0

    @property
    def text(self) -> str:
        return "" if self._has_expired() else self._text

    @property
    def truncated(self) -> Request | None:
        """The question, if the reply stopped at the token limit."""
        return None if self._has_expired() else self._truncated

    @property
    def previous(self) -> Previous:
        minutes = CHAT_MINUTES if self._previous.was_chat else FOLLOW_UP_MINUTES
        has_passed = any(has_expired(self._previous_at, each) for each in (minutes, self._minutes))
        return Previous() if has_passed else self._previous

    def restore(self, text: str, at: float) -> None:
        self._text = text
        self._at = at

    def update(self, turn: AgentTurn, report: TurnEnded) -> None:
        if turn.response.is_repeatable and (text := turn.reply.strip()):
            self._text = text
            self._at = self._previous_at = time.time()
            response = turn.response
            self._previous = Previous(
                response.follow_up, response.is_chat, response.is_role_play, response.topic
            )
            if not turn.is_silent:  # which makes no offer, and replaces none
                self._truncated = turn.request if report.truncated else None
        elif turn.response.follow_up:
            self._add_follow_up(turn.response.follow_up)

    def clear(self) -> None:
        self._text = ""
        self._truncated = None
        self._previous = Previous()

    def _add_follow_up(self, first: FollowUp) -> None:
        """After "quieter", "a bit more" is about the voice, and "cancel it" means what it did."""
        earlier = self.previous
        second = earlier.follow_up or (lambda _: None)
        self._previous = replace(earlier, follow_up=lambda said: first(said) or second(said))
        self._previous_at = time.time()

    def _has_expired(self) -> bool:
        return has_expired(self._at, self._minutes)
