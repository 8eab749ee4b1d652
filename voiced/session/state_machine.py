"""The one task that changes a session's state: it takes a message, acts on it, and advances."""

import asyncio
import math
from contextlib import ExitStack
from typing import TYPE_CHECKING, NoReturn

from voiced.audio import cues
from voiced.errors import VoicedError, explained
from voiced.events import AT_REST, Bus, State, StateChanged
from voiced.pcm import Frame
from voiced.request import TurnOptions
from voiced.session import inbox as messages
from voiced.session.agent_turn.last_reply import LastReply
from voiced.session.agent_turn.scheduler import TurnScheduler
from voiced.session.agent_turn.speech_output import SpeechOutput
from voiced.session.agent_turn.turn import AgentTurn
from voiced.session.inbox import Inbox, SessionMessage
from voiced.session.listener import Listener
from voiced.session.microphone import MicrophoneControl
from voiced.skills.alerts.store import Alerts

if TYPE_CHECKING:
    from voiced.responses.router import Router

TICK_S = 0.1
_NEW_OUTAGE_S = 10


class StateMachine:
    """There is no `listener` without an audio input, and no `router` without an LLM."""

    def __init__(
        self,
        inbox: Inbox,
        bus: Bus,
        microphone: MicrophoneControl,
        listener: Listener | None,
        turns: TurnScheduler,
        router: Router | None,
        speech: SpeechOutput,
        last_reply: LastReply,
        alerts: Alerts,
    ) -> None:
        self.state: State = "starting"
        self.turns = turns
        self.speech = speech
        self.last_reply = last_reply
        self._inbox = inbox
        self._bus = bus
        self._microphone = microphone
        self._listener = listener
        self._router = router
        self._alerts = alerts
        self._frame_failed_at = -math.inf
        self._in_turn = ExitStack()
        self._tick: asyncio.TimerHandle | None = None

    async def run(self) -> NoReturn:
        try:
            self._advance()
            while True:
                self._step(*await self._inbox.get())
        finally:
            self._stop_listening()
            self.turns.close()
            self.speech.close()
            self._in_turn.close()
            if self._tick:
                self._tick.cancel()

    def _step(self, message: SessionMessage, outcome: asyncio.Future[object] | None) -> None:
        """No message can end the session: its error goes to the sender, or else is reported."""
        try:
            result = self._handle(message)
        except Exception as error:
            if isinstance(message, Frame):
                self._fail_on_frame(error)
            elif outcome is None:
                self._fail(error)
            elif not outcome.done():
                outcome.set_exception(explained(error))
        else:
            if outcome:
                messages.settle(outcome, result)
        if not (isinstance(message, Frame) and self._is_amid_idle_batch):
            self._advance()

    @property
    def _is_amid_idle_batch(self) -> bool:
        """Frames come in batches. Advancing after each would take much of an idle daemon's CPU."""
        is_listening = self._listener and self._listener.is_listening
        return self.state in AT_REST and not is_listening and not self._inbox.is_empty

    def _handle(self, message: SessionMessage) -> object:
        if isinstance(message, messages.UserMessage):
            self._handle_user(message)
        elif isinstance(message, messages.TurnMessage):
            self._handle_turn(message)
        elif isinstance(message, messages.Steer):
            return message.step()
        else:
            return self._handle_control(message)
        return None

    def _handle_user(self, message: messages.UserMessage) -> None:
        if not (listener := self._listener):
            raise VoicedError("This session has no audio input; give it one, or ask in writing.")
        match message:
            case Frame():
                if not self._microphone.muted:
                    listener.on_frame(message)
            case messages.RecognitionDone():
                listener.on_recognition(message)
            case messages.KeyMoved():
                self._on_key(message, listener)
            case messages.SetOptions(options):
                self._validate(options)
                listener.set_options(options)

    def _on_key(self, key: messages.KeyMoved, listener: Listener) -> None:
        self._validate(key.options)
        starts_listening = key.action in ("press", "toggle")
        has_stopped_ringing = starts_listening and self._stop_ringing(messages.StopRinging())
        if not (starts_listening and self._microphone.muted) or listener.approves(key):
            listener.on_key(key)
        elif not has_stopped_ringing:
            self.turns.cue(cues.FAILURE)
            raise VoicedError("The microphone is muted; run `voiced unmute`.")

    def _handle_turn(self, message: messages.TurnMessage) -> None:
        foreground = self.turns.foreground
        match message:
            case messages.Submit():
                self._submit(message)
                return
            case messages.Cancel(turn_id):
                self.turns.cancel(turn_id)
            case messages.Decide():
                self.turns.decide(message)
            case messages.FirstSound(turn, at):
                turn.note_first_sound(at)
            case messages.ApprovalNeeded(approval):
                self.turns.request_approval(approval)
            case messages.TurnDone(turn) if turn in self.turns.running:
                self.turns.conclude(turn)
        if self._listener and foreground and foreground not in self.turns.running:
            self._listener.on_reply_ended(foreground)

    def _handle_control(self, message: messages.ControlMessage) -> object:
        match message:
            case messages.Interrupt():
                self._interrupt()
            case messages.Stop():
                self._interrupt()
                self.turns.cancel_all(keep_timers=True)
                self._stop_ringing(messages.StopRinging())
            case messages.StopRinging():
                self._stop_ringing(message)
            case messages.ClearHistory():
                self.last_reply.clear()
                if self._router:
                    return self._router.clear_history()
            case messages.SetMuted(muted):
                if muted:
                    self._stop_listening()
                self._microphone.set_muted(muted)
            case messages.AdjustVoice(volume, rate):
                return self.speech.adjust(volume=volume, rate=rate)
            case messages.Tick():
                self._tick = None
        return None

    def _stop_ringing(self, message: messages.StopRinging) -> bool:
        """Whether anything rang. The ringer then ends its turn."""
        alerts = self._alerts
        named = [alert for alert in alerts.due if alert.id == message.alert_id]
        meant = named if message.alert_id else alerts.ringing
        if meant:
            (alerts.snooze if message.snooze else alerts.stop)(meant)
        return bool(meant)

    def _submit(self, submission: messages.Submit) -> None:
        request = submission.request
        if request.is_question:
            self._validate(request.options)
        self.turns.enqueue(submission)
        is_audible_question = request.is_question and not request.options.silent
        turn = self.turns.foreground
        if is_audible_question and turn and self._listener and self._yields_to_typing(turn):
            self._listener.interrupt_reply()

    def _yields_to_typing(self, turn: AgentTurn) -> bool:
        """Like a new spoken question, a typed one ends a spoken reply, if that is only talk."""
        only_talks = not (turn.has_acted or turn.is_waiting_to_act or self.turns.awaits_tap)
        return turn.request.source == "speech" and only_talks and not turn.is_paused

    def _validate(self, options: TurnOptions) -> None:
        if not self._router:
            raise VoicedError("This session only announces; open one that answers.")
        self._router.validate(options)

    def _interrupt(self) -> None:
        if self._listener:
            self._listener.interrupt_reply()
            self._listener.stop_listening()
            self._listener.require_wake_word()
        else:
            self.turns.interrupt()

    def _stop_listening(self) -> None:
        if self._listener:
            self._listener.stop_listening()

    def _fail(self, error: Exception) -> None:
        self._stop_listening()
        self.turns.report(explained(error))

    def _fail_on_frame(self, error: Exception) -> None:
        """A broken VAD fails a hundred times a second, so that is reported once an outage."""
        now = asyncio.get_running_loop().time()
        if now - self._frame_failed_at > _NEW_OUTAGE_S:
            self._fail(error)
        self._frame_failed_at = now

    def _advance(self) -> None:
        try:
            if self._listener:
                self._listener.advance()
        except Exception as error:
            self._fail(error)
        listening = bool(self._listener and self._listener.is_listening)
        keep_paused = bool(self._listener and self._listener.keeps_reply_paused)
        has_key = bool(self._listener and self._listener.is_keyed)
        is_talking = bool(self._listener and self._listener.holds_up_replies)
        self.turns.advance(
            user_is_talking=is_talking, user_has_key=has_key, keep_paused=keep_paused
        )
        self._microphone.update(
            listening=listening, low_latency=listening or bool(self.turns.foreground)
        )
        self._publish_state()
        has_deadlines = self.turns.has_deadlines or (
            self._listener and self._listener.has_deadlines
        )
        if not self._tick and has_deadlines:
            loop = asyncio.get_running_loop()
            self._tick = loop.call_later(TICK_S, self._inbox.post, messages.Tick())

    def _publish_state(self) -> None:
        for turn in self.turns.running:
            turn.note_state(self.turns.state_of(turn))
        state = self._current_state()
        if state == self.state:
            return
        was_at_rest = self.state in AT_REST
        self.state = state
        if state in AT_REST:
            self._in_turn.close()
        elif was_at_rest and self._router:
            self._in_turn.enter_context(self._router.in_turn(self._current_options()))
        self._bus.publish(StateChanged(state))

    def _current_state(self) -> State:
        """That of whoever has the speaker or the microphone; failing that, of a silent turn."""
        turn = self.turns.foreground
        if turn and (self.turns.awaits_tap or not turn.is_paused):
            return self.turns.state_of(turn)
        if self._listener and self._listener.is_listening:
            return "thinking" if self._listener.is_key_released else "listening"
        if running := self.turns.running:
            return self.turns.state_of(running[-1])
        return "muted" if self._microphone.muted else "idle"

    def _current_options(self) -> TurnOptions:
        if self._listener and self._listener.is_listening:
            return self._listener.options
        return self.turns.running[-1].request.options
