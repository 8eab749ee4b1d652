"""The state machine that the key, the microphone and the control socket drive.

Its state follows from two things: the utterance being heard, and the turn that has the floor.
While the user speaks over that turn, it waits behind its gate.
"""

import asyncio
import math
from contextlib import ExitStack

from voiced.audio import cues
from voiced.audio.base import AudioInput
from voiced.config import Settings
from voiced.errors import VoicedError
from voiced.events import AT_REST, Bus, State, StateChanged, TurnEnded
from voiced.pcm import Frame
from voiced.request import PLAIN, Request
from voiced.responses.answer import Answer
from voiced.responses.responder import Responder
from voiced.session.ear import WAKE_PRE_ROLL_FRAMES, Ear
from voiced.session.floor import Floor
from voiced.session.hearing import NO_SPEECH_S, Hearing
from voiced.session.inquiry import Inquiry
from voiced.session.keys import Gesture, Key
from voiced.session.mouth import Mouth
from voiced.session.turn import Stage, Turn
from voiced.session.utterance import PRE_ROLL_FRAMES
from voiced.stt.base import STT

SPEECH = 0.5  # Silero's probability from which to listen
OWN_VOICE_S = 0.1  # for how long a stopped reply still reaches the microphone
TICK_S = 0.1


class Conversation:
    def __init__(
        self,
        settings: Settings,
        bus: Bus,
        source: AudioInput,
        ear: Ear,
        recogniser: STT,
        responder: Responder,
        mouth: Mouth,
    ) -> None:
        self._settings, self._bus, self._source, self._ear = settings, bus, source, ear
        self._recogniser, self._responder = recogniser, responder
        self._loop = asyncio.get_running_loop()
        self._stage = Stage(bus, mouth, settings.tools.confirm_s, self._advance)
        self._floor = Floor(self._stage, settings.speak.cues, self._floor_vacated)
        self._key = Key()
        self._inquiry: Inquiry | None = None
        self._awake_until = -math.inf
        self._muted = False
        self._attention = ExitStack()
        self._tick: asyncio.TimerHandle | None = None
        self.state: State = "starting"

    async def run(self) -> None:
        try:
            self._advance()
            async for frame in self._source.frames():
                if not self._muted:
                    self._hear(frame)
        finally:
            self.stop()

    @property
    def is_hearing(self) -> bool:
        return self._inquiry is not None

    @property
    def is_busy(self) -> bool:
        return self.state not in AT_REST

    def press(self, at: float, purpose: Request = PLAIN) -> None:
        self._check(purpose)
        self._obey(self._key.press(at), at, purpose)

    def release(self, at: float) -> None:
        self._obey(self._key.release(at), at, PLAIN)

    def toggle(self, at: float, purpose: Request = PLAIN) -> None:
        self._check(purpose)
        if self._key.is_new_toggle(at):
            usual = Gesture.UP if self.state == "listening" else Gesture.DOWN
            self._obey(Gesture.TAP if self._floor.consent else usual, at, purpose)

    def attach(self, purpose: Request) -> None:
        if not self._inquiry:
            raise VoicedError("The attachment came after the question had ended; ask again.")
        self._inquiry.purpose = purpose

    def confirm(self) -> None:
        if not (consent := self._floor.consent):
            raise VoicedError("No tool call is waiting to be confirmed.")
        consent.set_result(True)
        self._stop_listening()
        self._advance()

    def stop(self) -> None:
        self._floor.interrupt()
        self._stop_listening()
        self._awake_until = -math.inf
        self._advance()

    def set_muted(self, muted: bool) -> None:
        self._muted = muted
        if muted:
            self._stop_listening()
        self._advance()

    async def ask(self, request: Request, answer: Answer | None = None) -> TurnEnded:
        """A turn that was not spoken. It takes the floor from whoever has it."""
        self._responder.check(request)
        self.stop()
        turn = Turn(request, answer or self._responder.answer(request), self._stage)
        self._floor.give_to(turn, self._loop.time())
        self._advance()
        try:
            await asyncio.wait([turn.task])
        except asyncio.CancelledError:
            if turn is self._floor.turn:
                self.stop()
            raise
        return turn.interrupt() if turn.task.cancelled() else turn.task.result()

    def _obey(self, gesture: Gesture, at: float, purpose: Request) -> None:
        inquiry = self._inquiry
        if self._floor.consent and gesture is Gesture.TAP:
            self.confirm()
        elif self._floor.consent and gesture is Gesture.DOWN:
            # A tap allows the call, but a hold is a new question, so wait and see.
            inquiry = inquiry or self._listen(PRE_ROLL_FRAMES // 2)
            inquiry.purpose, inquiry.hearing.held = purpose, True
        elif gesture is Gesture.DOWN or (gesture is Gesture.TAP and not inquiry):
            self._floor.interrupt()
            if not inquiry:
                inquiry = self._listen(PRE_ROLL_FRAMES // 2)
                self._floor.cue(cues.LISTENING)
            inquiry.purpose = purpose
            inquiry.hearing.reopen(held=gesture is Gesture.DOWN)
        elif gesture is Gesture.TAP and inquiry:
            inquiry.hearing.held = False
        elif gesture is Gesture.UP and inquiry:
            self._floor.interrupt()
            inquiry.hearing.held, inquiry.hearing.released_at = False, at
        self._advance()

    def _hear(self, frame: Frame) -> None:
        mode, inquiry = self._settings.listen.mode, self._inquiry
        engaged = _converses(self._floor.turn) or frame.at < self._awake_until
        awake = mode == "open" or (mode == "wake" and engaged)
        activity = self._ear.take(frame, measure=awake or bool(inquiry))
        woken = self._ear.wake_word and self._ear.wake_word.ends_with(frame)
        if inquiry:
            inquiry.hearing.add(frame, activity)
            if woken and not inquiry.hearing.held:
                inquiry.wake()
        elif woken and not awake:
            self._listen(WAKE_PRE_ROLL_FRAMES).wake()
            self._floor.cue(cues.LISTENING)
        elif activity.speech and activity.probability > SPEECH:
            self._listen(PRE_ROLL_FRAMES).hearing.add(frame, activity)
        else:
            return
        self._advance()

    def _advance(self) -> None:
        if inquiry := self._inquiry:
            inquiry.hearing.advance()
            if inquiry.hearing.error:
                self._stop_listening()
                self._floor.fail(inquiry.hearing.error)
            elif inquiry.advance():
                if inquiry.woken:  # if there was no request, it is still to come
                    self._awake_until = self._loop.time() + NO_SPEECH_S
                self._stop_listening()
        self._publish_state()
        if self._tick:
            self._tick.cancel()
        self._tick = self._loop.call_later(TICK_S, self._advance) if self._inquiry else None

    def _listen(self, pre_roll_frames: int) -> Inquiry:
        settings, wake_word = self._settings, self._ear.wake_word
        pre_roll = self._ear.pre_roll(pre_roll_frames)
        self._inquiry = Inquiry(
            Hearing(self._recogniser, settings, pre_roll, self._advance),
            self._responder,
            self._floor,
            self._stage,
            speculate=settings.speed.speculate,
            wake_phrase=wake_word.phrase if wake_word else None,
        )
        return self._inquiry

    def _stop_listening(self) -> None:
        inquiry, self._inquiry = self._inquiry, None
        if inquiry:
            inquiry.hearing.cancel()
            inquiry.drop_guess()
            self._ear.forget(inquiry.hearing.utterance.now)
        self._key.forget()
        self._floor.resume()

    def _floor_vacated(self, turn: Turn) -> None:
        now, listen = self._loop.time(), self._settings.listen
        spoken_to = _converses(turn) and turn.request.language
        self._awake_until = now + listen.follow_up_s if spoken_to else -math.inf
        if turn.has_sounded and listen.mode == "push-to-talk":  # where no echo canceller runs
            self._ear.forget(now + OWN_VOICE_S)

    def _check(self, purpose: Request) -> None:
        self._responder.check(purpose)
        if self._muted and not self._floor.consent:
            self._floor.cue(cues.FAILURE)
            raise VoicedError("The microphone is muted; run `voiced unmute`.")

    def _publish_state(self) -> None:
        state, was_busy = self._current_state(), self.is_busy
        if state == self.state:
            return
        self.state = state
        if self.is_busy != was_busy:
            self._source.set_low_latency(self.is_busy)
            if self.is_busy:
                turn, inquiry = self._floor.turn, self._inquiry
                request = inquiry.purpose if inquiry else turn.request if turn else PLAIN
                self._attention.enter_context(self._responder.chat.in_turn(request.profile))
            else:
                self._attention.close()
        self._bus.publish(StateChanged(state))

    def _current_state(self) -> State:
        turn = self._floor.turn
        if self._floor.consent:
            return "confirming"
        if turn and turn.gate.is_open:
            return "speaking" if turn.has_sounded else "thinking"
        if self._inquiry:
            return "thinking" if self._inquiry.hearing.released_at else "listening"
        return "muted" if self._muted else "idle"


def _converses(turn: Turn | None) -> bool:
    """Whether it speaks to the room, so that an answer from there needs no wake word."""
    return bool(turn and not turn.request.silent and not turn.request.dictate)
