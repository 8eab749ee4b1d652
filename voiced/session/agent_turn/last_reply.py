"""What "repeat that", "cancel it", `voiced copy` and a "yes" to "Shall I go on?" refer to."""

import time

from voiced.events import TurnEnded
from voiced.expiry import has_expired
from voiced.request import Request
from voiced.responses.base import Previous
from voiced.session.agent_turn.turn import AgentTurn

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
        has_passed = self._has_expired() or has_expired(self._at, minutes)
        return Previous() if has_passed else self._previous

    def restore(self, text: str, at: float) -> None:
        self._text = text
        self._at = at

    def update(self, turn: AgentTurn, report: TurnEnded) -> None:
        if turn.response.is_repeatable and (text := turn.reply.strip()):
            self._text = text
            self._at = time.time()
            response = turn.response
            self._previous = Previous(
                response.follow_up, response.is_chat, response.is_role_play, response.topic
            )
            if not turn.is_silent:  # which makes no offer, and replaces none
                self._truncated = turn.request if report.truncated else None

    def clear(self) -> None:
        self._text = ""
        self._truncated = None
        self._previous = Previous()

    def _has_expired(self) -> bool:
        return has_expired(self._at, self._minutes)
