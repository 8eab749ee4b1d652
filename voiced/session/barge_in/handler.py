"""Pauses, ends or retracts a reply when the user speaks over it."""

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING

from voiced import words
from voiced.config.sections.listen import ListenSettings
from voiced.session.agent_turn.scheduler import TurnScheduler
from voiced.session.agent_turn.turn import AgentTurn
from voiced.session.barge_in.continuation import LISTENING_AFTER_TAP_S, ContinuationWindow
from voiced.session.barge_in.judge import BargeIn, BargeInJudge
from voiced.session.barge_in.onset import VoiceOnset
from voiced.session.microphone import MicrophoneControl
from voiced.session.user_turn.turn import UserTurn
from voiced.vad.base import VADResult

if TYPE_CHECKING:
    from voiced.responses.router import Router


class BargeInHandler:
    def __init__(
        self,
        settings: ListenSettings,
        microphone: MicrophoneControl,
        router: Router,
        turns: TurnScheduler,
    ) -> None:
        self.is_enabled = True  # if not, speech does nothing to a reply
        self._settings = settings
        self._microphone = microphone
        self._router = router
        self._turns = turns
        self._now = asyncio.get_running_loop().time
        self._onset = VoiceOnset()
        self._judge = BargeInJudge(router.is_command)
        self._verdict = BargeIn.NONE  # on the utterance so far
        self._window: ContinuationWindow | None = None
        self._question_began_at = 0.0  # its first part, if it has several
        self._began_within_pause = False
        self._standing_command: AgentTurn | None = None

    @property
    def keeps_reply_paused(self) -> bool:
        return self._onset.is_suspected(self._now()) or self._verdict is not BargeIn.NONE

    @property
    def is_window_open(self) -> bool:
        """Whether speech that began now could continue the last question."""
        return self._window is not None

    @property
    def awaits_command(self) -> bool:
        """Whether an earlier command is being carried out, which the next request must follow."""
        return self._standing_command in self._turns.running

    def awaits_ring(self, user: UserTurn) -> bool:
        """Whether a request has been spoken over a ring, and is answered once that is over."""
        turn = self._exposed()
        if not (turn and turn.is_ring and user.is_over and user.request()):
            return False
        return not (words.is_backchannel(user.said) or words.is_thanks(user.said))

    def on_frame(self, vad: VADResult, at: float) -> None:
        if not (turn := self._exposed()) or turn.is_ring:
            self._onset.reset()
            return
        self._onset.update(vad, at, turn.played_s)
        if self._onset.is_suspected(self._now()):
            turn.pause()

    def on_utterance_began(self) -> None:
        self._began_within_pause = bool(self._window and self._window.is_within_pause)
        if not self._window:
            self._question_began_at = self._now()

    def on_utterance_ended(self) -> None:
        self._verdict = BargeIn.NONE
        self._onset.dismiss()

    def act_on(self, user: UserTurn) -> list[AgentTurn]:
        """Do what the words so far call for. Returns the turns that this has ended."""
        if not (turn := self._exposed()):
            self._verdict = BargeIn.NONE
            if (
                user.earlier
                and user.is_over
                and not self._judge.belongs_to(user.earlier, user.said)
            ):
                user.stand_alone()  # it was joined on its first words, and became a command
            return []
        self._verdict = self._judge.judge(user, turn, may_continue=self.is_window_open)
        match self._verdict:
            case BargeIn.PAUSE:
                turn.pause()
            case BargeIn.CONTINUE:
                user.continue_question(
                    replace(turn.request, was_cut_in_on=self._began_within_pause)
                )
                self._turns.retract(turn)
                return [turn]
            case BargeIn.NEW_REQUEST:
                self.let_action_stand()
                return self._turns.interrupt()
            case BargeIn.STOP:
                return self._turns.interrupt()
        return []

    def let_action_stand(self) -> None:
        """A new request begins, so the last one was whole, and what it asked for is done."""
        turn = self._turns.foreground
        if turn and turn.is_waiting_to_act:
            turn.go_on_silently()
            if self._router.is_command(turn.request):  # a tool may take long, and runs beside it
                self._standing_command = turn

    def open_window(self, user: UserTurn, turn: AgentTurn) -> None:
        """Call this just before `turn`, the answer to `user`, is committed."""
        self.close_window()
        if turn.is_silent or turn.request.options.dictate or not self.is_enabled:
            return
        keyed = user.endpointer.is_keyed
        longest_s = self._question_began_at + self._settings.max_utterance_s - self._now()
        if self._settings.mode == "push-to-talk":
            if keyed or self._microphone.is_full_duplex is None:
                return
            longest_s = min(longest_s, LISTENING_AFTER_TAP_S)
        speech_end = None if keyed else user.utterance.speech_end
        self._window = ContinuationWindow(turn, speech_end, longest_s)

    def extend_window(self) -> None:
        if self._window:
            self._window.extend()

    def close_window_if_passed(self, *, user_is_talking: bool) -> None:
        if not (window := self._window):
            return
        has_ended = window.turn is not self._turns.foreground
        if has_ended or window.has_passed(user_is_talking=user_is_talking):
            self.close_window()

    def close_window(self) -> None:
        if self._window:
            self._window.close()
        self._window = None

    def _exposed(self) -> AgentTurn | None:
        """The turn that speech would act on."""
        return self._turns.foreground if self.is_enabled else None
