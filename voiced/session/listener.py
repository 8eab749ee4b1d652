"""The user's half of a session: starts a user turn, and carries it through to an agent turn."""

import asyncio
import math
from dataclasses import replace
from typing import TYPE_CHECKING

from voiced import words
from voiced.audio import cues
from voiced.config import Settings
from voiced.errors import VoicedError
from voiced.pcm import Frame
from voiced.request import DEFAULT_OPTIONS, Request, TurnOptions
from voiced.session.agent_turn.scheduler import TurnScheduler
from voiced.session.agent_turn.turn import AgentTurn
from voiced.session.barge_in.handler import BargeInHandler
from voiced.session.inbox import Inbox, KeyMoved, RecognitionDone, StopRinging
from voiced.session.microphone import MicrophoneControl
from voiced.session.push_to_talk import Gesture, PushToTalk
from voiced.session.user_turn.endpointer import NO_SPEECH_S, KeyState
from voiced.session.user_turn.judge import TurnTaking
from voiced.session.user_turn.monitor import WAKE_PRE_ROLL_FRAMES, InputMonitor
from voiced.session.user_turn.turn import UserTurn
from voiced.session.user_turn.utterance import PRE_ROLL_FRAMES
from voiced.stt.base import STT

if TYPE_CHECKING:
    from voiced.responses.router import Router

_OWN_VOICE_S = 0.1  # for how long a stopped reply still reaches the microphone
_UNSURE_TAP_S = 1.5  # whoever holds the key to object has begun to speak by then
_HALF_DUPLEX_SILENCE_S = 1.0  # a reply that began sooner could drown a second sentence
_KEY_PRE_ROLL_FRAMES = PRE_ROLL_FRAMES // 2


class Listener:
    def __init__(
        self,
        settings: Settings,
        monitor: InputMonitor,
        microphone: MicrophoneControl,
        stt: STT,
        turn_taking: TurnTaking,
        router: Router,
        turns: TurnScheduler,
        inbox: Inbox,
    ) -> None:
        self._settings = settings
        self._monitor = monitor
        self._microphone = microphone
        self._stt = stt
        self._turn_taking = turn_taking
        self._router = router
        self._turns = turns
        self._inbox = inbox
        self._now = asyncio.get_running_loop().time
        self._is_push_to_talk = settings.listen.mode == "push-to-talk"
        self._key = PushToTalk()
        self._barge_in = BargeInHandler(settings.listen, microphone, router, turns)
        self._user: UserTurn | None = None
        self._uncommitted: AgentTurn | None = None  # the answer to `_user`, behind its gate
        self._approve_at = math.inf  # when a tap whose release went unreported counts as one
        self._awake_until = -math.inf  # in wake mode

    @property
    def is_listening(self) -> bool:
        return self._user is not None

    @property
    def holds_up_replies(self) -> bool:
        """Whether a queued turn must wait for the user to finish."""
        return self.is_listening and self._barge_in.is_enabled

    @property
    def keeps_reply_paused(self) -> bool:
        return self._barge_in.keeps_reply_paused

    @property
    def has_deadlines(self) -> bool:
        return self.is_listening or self._barge_in.is_window_open or self.keeps_reply_paused

    @property
    def is_keyed(self) -> bool:
        """Whether the key or a dictation shows that it is surely the user who talks."""
        return bool(self._user and (self._user.endpointer.is_keyed or self._user.options.dictate))

    @property
    def is_key_released(self) -> bool:
        return bool(self._user and self._user.endpointer.key is KeyState.RELEASED)

    @property
    def options(self) -> TurnOptions:
        return self._user.options if self._user else DEFAULT_OPTIONS

    def on_frame(self, frame: Frame) -> None:
        if self._turns.is_played_elsewhere:
            self._monitor.discard_until(frame.at + _OWN_VOICE_S)
            return
        if frame.echo and self._is_push_to_talk and not self._turns.foreground:
            frame = replace(frame, echo=False)  # whoever pressed the key is heard at once
        user = self._user
        awake = self._is_awake(frame.at)
        vad = self._monitor.process(frame, run_vad=awake or bool(user))
        self._barge_in.on_frame(vad, frame.at)
        woken = self._monitor.ends_wake_word(frame)
        if user:
            user.add(frame, vad)
            if woken and user.endpointer.key is not KeyState.HELD:
                user.note_wake_word()
        elif woken and not awake:
            self._start(WAKE_PRE_ROLL_FRAMES).note_wake_word()
            self._turns.cue(cues.LISTENING)
        elif vad.is_onset:
            self._start(PRE_ROLL_FRAMES).add(frame, vad)

    def on_key(self, key: KeyMoved) -> None:
        gesture = self._gesture(key)
        if gesture is not Gesture.NONE:
            self._approve_at = math.inf
        user = self._user
        if self.approves(key) and gesture in (Gesture.DOWN, Gesture.TAP):
            self._on_key_during_approval(gesture, key)
        elif gesture is Gesture.DOWN and user and self._is_tapped_dictation(user):
            user.endpointer.set_key(KeyState.RELEASED, key.at)
            self._key.reset()
        elif gesture is Gesture.DOWN or (gesture is Gesture.TAP and not user):
            self._barge_in.let_action_stand()
            self.interrupt_reply()
            if not user:
                user = self._start(_KEY_PRE_ROLL_FRAMES)
                self._turns.cue(cues.LISTENING)
            user.set_options(key.options)
            held = gesture is Gesture.DOWN
            user.endpointer.set_key(KeyState.HELD if held else KeyState.TAPPED, key.at)
        elif user and gesture is Gesture.TAP:
            user.endpointer.set_key(KeyState.TAPPED, key.at)
        elif user and gesture in (Gesture.UP, Gesture.MAYBE_UP):
            self.interrupt_reply()
            sure = gesture is Gesture.UP
            user.endpointer.set_key(KeyState.RELEASED if sure else KeyState.MAYBE_RELEASED, key.at)

    def approves(self, key: KeyMoved) -> bool:
        """Whether a tap of this key would approve a tool call."""
        return self._turns.awaits_tap and not key.options.dictate

    def on_recognition(self, message: RecognitionDone) -> None:
        if self._user:
            self._user.accept(message.task)

    def set_options(self, options: TurnOptions) -> None:
        if not self._user:
            raise VoicedError("The attachment came after the question had ended; ask again.")
        self._user.set_options(options)

    def advance(self) -> None:
        """Act on what has been recognised so far."""
        self._barge_in.close_window_if_passed(user_is_talking=self.is_listening)
        if not (user := self._user):
            return
        if user.utterance.speech_frames or not self._turns.awaits_tap:
            self._approve_at = math.inf
        if self._now() >= self._approve_at:
            self._approve()
            return
        user.advance(over_reply=bool(self._turns.foreground))
        for turn in self._barge_in.act_on(user):
            self.on_reply_ended(turn)
        if self._barge_in.awaits_command or self._barge_in.awaits_ring(user):
            return
        request = user.request()
        if self._uncommitted and user.has_outgrown(self._uncommitted.request, request):
            self._drop_uncommitted()
        if request and not self._turns.foreground:
            self._prepare_answer(user, request)
        if user.is_over:
            self._finish(user)

    def stop_listening(self) -> None:
        """Drop the utterance, if there is one, and wait for no continuation."""
        self._end_utterance()
        self._barge_in.close_window()

    def interrupt_reply(self) -> None:
        self._barge_in.close_window()
        for turn in self._turns.interrupt():
            self.on_reply_ended(turn)

    def on_reply_ended(self, turn: AgentTurn) -> None:
        listen = self._settings.listen
        follows_up = turn.request.source in ("speech", "timer") and _is_spoken(turn)
        self._awake_until = self._now() + listen.follow_up_s if follows_up else -math.inf
        if turn.has_sounded and self._is_push_to_talk and not self._user:
            self._monitor.discard_until(self._now() + _OWN_VOICE_S)

    def require_wake_word(self) -> None:
        self._awake_until = -math.inf

    def _is_awake(self, at: float) -> bool:
        """Whether speech alone starts a turn."""
        if self._is_push_to_talk:
            return self._barge_in.is_window_open
        if self._settings.listen.mode == "open":
            return True
        turn = self._turns.foreground
        return at < self._awake_until or bool(turn and _is_spoken(turn))

    def _gesture(self, key: KeyMoved) -> Gesture:
        if key.action == "press":
            return self._key.press(key.at)
        if key.action == "release":
            return self._key.release(key.at)
        if key.action == "release_unsure":
            return self._key.release_unsure(key.at)
        if not self._key.is_new_toggle(key.at):
            return Gesture.NONE
        if self.approves(key):
            return Gesture.TAP
        turn = self._turns.foreground
        user_has_the_turn = self.is_listening and (not turn or turn.is_paused)
        return Gesture.UP if user_has_the_turn and not self.is_key_released else Gesture.DOWN

    def _on_key_during_approval(self, gesture: Gesture, key: KeyMoved) -> None:
        """A tap approves the call, but a hold is a new question, so a press decides nothing."""
        user = self._user
        if gesture is Gesture.DOWN:
            user = user or self._start(_KEY_PRE_ROLL_FRAMES)
            user.set_options(key.options)
            user.endpointer.set_key(KeyState.HELD, key.at)
        elif key.action == "release_unsure" and user:
            user.endpointer.set_key(KeyState.MAYBE_RELEASED, key.at)
            self._approve_at = self._now() + _UNSURE_TAP_S
        else:
            self._approve()

    def _approve(self) -> None:
        self._turns.approve_by_tap()
        self.stop_listening()

    def _is_tapped_dictation(self, user: UserTurn) -> bool:
        return user.options.dictate and user.endpointer.key is KeyState.TAPPED

    def _start(self, pre_roll_frames: int) -> UserTurn:
        self._user = UserTurn(
            self._monitor.pre_roll(pre_roll_frames),
            self._stt,
            self._turn_taking,
            self._settings,
            self._monitor.wake_phrase,
            self._inbox,
        )
        if not self._microphone.is_full_duplex:
            self._user.endpointer.require_silence(_HALF_DUPLEX_SILENCE_S)
        self._barge_in.on_utterance_began()
        return self._user

    def _end_utterance(self) -> None:
        if self._user:
            self._user.cancel()
            self._monitor.discard_until(self._user.utterance.last_frame_at)
        self._user = None
        self._barge_in.on_utterance_ended()
        self._approve_at = math.inf
        self._drop_uncommitted()
        self._key.reset()

    def _prepare_answer(self, user: UserTurn, request: Request) -> None:
        """Start the agent turn as early as is worthwhile. Until then, prefill the words so far."""
        if self._uncommitted:
            return
        may_speculate = self._settings.speed.speculate and user.is_worth_speculating()
        if user.is_over or (may_speculate and not self._router.is_metered(request)):
            self._uncommitted = self._turns.speculate(request, user.stage_marks)
            user.note_prefilled()
            return
        by_word = self._router.prefills_by_word(request.options)
        if text := user.text_to_prefill(request, by_word=by_word):
            self._router.prefill(replace(request, text=text))
            user.note_prefilled()

    def _finish(self, user: UserTurn) -> None:
        if self._uncommitted:
            self._commit(user, self._uncommitted)
            self._uncommitted = None
        else:
            self._barge_in.extend_window()
            if words.is_stop(user.said):
                self._inbox.post(StopRinging())
        if user.endpointer.is_too_long:
            limit_s = self._settings.listen.max_utterance_s
            self._turns.report(
                VoicedError(
                    f"That went on for over {limit_s:g} seconds, and only its start was heard; "
                    "say less at a time, or raise listen.max_utterance_s."
                )
            )
        if user.has_wake_word:  # if there was no request, it is still to come
            self._awake_until = self._now() + NO_SPEECH_S
        self._end_utterance()

    def _commit(self, user: UserTurn, turn: AgentTurn) -> None:
        self._barge_in.open_window(user, turn)
        if not (user.endpointer.is_keyed or user.options.dictate):
            turn.note_ended_by_silence()
            self._turn_taking.patience.learn(cut_in=turn.request.was_cut_in_on)
        self._turns.commit(turn, user.endpointer.waiting_since)

    def _drop_uncommitted(self) -> None:
        if self._uncommitted:
            self._uncommitted.discard()
        self._uncommitted = None


def _is_spoken(turn: AgentTurn) -> bool:
    """Whether it speaks to the room, so that an answer from there needs no wake word."""
    return not (turn.is_silent or turn.request.options.dictate)
