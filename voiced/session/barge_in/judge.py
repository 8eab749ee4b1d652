"""Judges what speech over a reply means for that reply."""

from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto

from voiced import words
from voiced.request import Request
from voiced.session.agent_turn.turn import AgentTurn
from voiced.session.user_turn.turn import UserTurn

_LIKELY_SPEECH = 0.8  # the VAD's probability; a sneeze or a clock gets close
_TOO_EARLY_TO_AGREE_S = 0.5  # of the reply: an "okay" before then is the question's last word


class BargeIn(Enum):
    NONE = auto()
    PAUSE = auto()  # until the words are known
    CONTINUE = auto()  # the question was not over: answer both parts as one
    NEW_REQUEST = auto()
    STOP = auto()


class BargeInJudge:
    """`is_command` tells whether a request is a built-in command."""

    def __init__(self, is_command: Callable[[Request], bool]) -> None:
        self._is_command = is_command

    def judge(self, user: UserTurn, turn: AgentTurn, *, may_continue: bool) -> BargeIn:
        """`may_continue` says that the turn's continuation window is open."""
        said = user.said
        if turn.is_ring:
            return self._judge_over_ring(user)
        # The VAD doubts a distant voice in which the STT still finds words.
        is_speech = user.utterance.peak_probability > _LIKELY_SPEECH or bool(said)
        if turn.has_sounded and not (is_speech or turn.is_delivered):
            return BargeIn.NONE
        if not said or not user.is_certain:
            return BargeIn.PAUSE
        agrees = words.is_backchannel(said) or (may_continue and words.is_thanks(said))
        if agrees and not (may_continue and self._ends_question(said, turn)):
            return BargeIn.PAUSE
        if words.is_stop(said):
            return BargeIn.STOP
        if not may_continue or user.has_wake_word:
            return BargeIn.NEW_REQUEST
        # Half of a new command can pass for a continuation, so no command is undone on it.
        may_decide = user.is_over or (
            user.is_worth_speculating() and not self._is_command(turn.request)
        )
        if may_decide and self.belongs_to(turn.request, said):
            return BargeIn.CONTINUE
        return BargeIn.NEW_REQUEST if user.is_over else BargeIn.PAUSE

    def belongs_to(self, first: Request, second: str) -> bool:
        """The LLM can answer two requests in one message, but it cannot carry out a command."""
        was_command = self._is_command(first)
        is_new_command = self._is_command(replace(first, text=second))
        if was_command and is_new_command:
            return False
        if self._is_command(replace(first, text=words.joined(first.text, second))):
            return True
        if not was_command:
            return not is_new_command or words.is_one_word(second)  # "what comes... next"
        if words.is_own_sentence(second):
            return False
        return words.is_dependent(second) or words.is_one_word(first.text)  # "next... week"

    def _judge_over_ring(self, user: UserTurn) -> BargeIn:
        """Only a command ends a ring, and nothing pauses one, or a television would drown it."""
        if user.is_certain and words.is_stop(user.said):
            return BargeIn.STOP
        request = user.request() if user.is_over else None
        return BargeIn.NEW_REQUEST if request and self._is_command(request) else BargeIn.NONE

    def _ends_question(self, backchannel: str, turn: AgentTurn) -> bool:
        """As in "is it on the left or the... right"."""
        is_early = turn.played_s < _TOO_EARLY_TO_AGREE_S and not turn.is_delivered
        return is_early and not (words.is_filler(backchannel) or self._is_command(turn.request))
