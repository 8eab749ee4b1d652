"""The state machine. It alone starts, commits and cancels turns.

Its state follows from three things: the utterance being heard, a guess at the answer to it, and
the committed turn. While the user speaks over that turn, it waits behind its gate.
"""

import asyncio
import math
from contextlib import ExitStack

from voiced.audio import cues
from voiced.audio.ports import Source
from voiced.config import Settings
from voiced.conversation.ear import WAKE_PRE_ROLL_FRAMES, Ear
from voiced.conversation.hearing import NO_SPEECH_S, Hearing
from voiced.conversation.keys import Gesture, Key
from voiced.conversation.mouth import Mouth
from voiced.conversation.turn import Turn
from voiced.errors import VoicedError
from voiced.events import Bus, Failure, State, StateChanged, TurnEnded
from voiced.listen import words
from voiced.listen.ports import Recogniser
from voiced.listen.utterance import PRE_ROLL_FRAMES
from voiced.llm.chat import Chat
from voiced.pcm import Frame, Sound

SPEECH = 0.5  # Silero's probability from which to listen
BARGE_IN = 0.8  # and from which to pause a reply; a sneeze or a clock gets close
GOING_ON_S = 0.7  # speech this early in a reply continues the question
OWN_VOICE_S = 0.1  # for how long a stopped reply still reaches the microphone
LIKELY_END = 0.45  # below this completeness a guess waits, since a wrong one occupies the server
UNLIKELY_END_WAIT_S = 0.15
WAKE_TAIL_FRAMES = 20
TICK_S = 0.1


class Conversation:
    def __init__(
        self,
        settings: Settings,
        bus: Bus,
        source: Source,
        ear: Ear,
        recogniser: Recogniser,
        chat: Chat,
        mouth: Mouth,
    ) -> None:
        self._settings, self._bus, self._source, self._ear = settings, bus, source, ear
        self._recogniser, self._chat, self._mouth = recogniser, chat, mouth
        self._loop = asyncio.get_running_loop()
        self._key = Key()
        self._hearing: Hearing | None = None
        self._guess: Turn | None = None
        self._guess_marks: dict[str, float] = {}
        self._turn: Turn | None = None
        self._lead = ""  # the words of a turn that this utterance continues
        self._woken = False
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
        return self._hearing is not None

    def press(self, at: float) -> None:
        self._refuse_if_muted()
        self._obey(self._key.press(at), at)

    def release(self, at: float) -> None:
        self._obey(self._key.release(at), at)

    def toggle(self, at: float) -> None:
        self._refuse_if_muted()
        if self._key.is_new_toggle(at):
            self._obey(Gesture.UP if self.state == "listening" else Gesture.DOWN, at)

    def stop(self) -> None:
        self._interrupt()
        self._stop_listening()
        self._awake_until = -math.inf
        self._advance()

    def reset(self) -> None:
        self.stop()
        self._chat.reset()

    def set_muted(self, muted: bool) -> None:
        self._muted = muted
        if muted:
            self._stop_listening()
        self._advance()

    async def ask(self, text: str, silent: bool) -> TurnEnded:
        self.stop()
        turn = self._start(text, silent=silent)
        self._commit(turn, self._loop.time())
        self._advance()
        try:
            await asyncio.wait([turn.task])
        except asyncio.CancelledError:
            if turn is self._turn:
                self.stop()
            raise
        return turn.interrupt() if turn.task.cancelled() else turn.task.result()

    def _obey(self, gesture: Gesture, at: float) -> None:
        hearing = self._hearing
        if gesture is Gesture.DOWN or (gesture is Gesture.TAP and not hearing):
            self._interrupt()
            if not hearing or hearing.released_at:  # else the key takes over the utterance
                hearing = hearing or self._listen(PRE_ROLL_FRAMES // 2)
                hearing.reopen()
                self._cue(cues.LISTENING)
            hearing.held = gesture is Gesture.DOWN
        elif gesture is Gesture.TAP and hearing:
            hearing.held = False
        elif gesture is Gesture.UP and hearing:
            hearing.held, hearing.released_at = False, at
        self._advance()

    def _hear(self, frame: Frame) -> None:
        mode, wake_word = self._settings.listen.mode, self._ear.wake_word
        awake = mode == "open" or (
            mode == "wake" and bool(self._turn or frame.at < self._awake_until)
        )
        activity = self._ear.take(frame, measure=awake or bool(self._hearing))
        if wake_word and wake_word.ends_with(frame) and not (self._hearing or awake):
            self._listen(WAKE_PRE_ROLL_FRAMES)
            self._woken = True
            self._cue(cues.LISTENING)
        elif not self._hearing and activity.speech and activity.probability > SPEECH:
            self._listen(PRE_ROLL_FRAMES).add(frame, activity)
        elif self._hearing:
            self._hearing.add(frame, activity)
        else:
            return
        self._advance()

    def _advance(self) -> None:
        if hearing := self._hearing:
            hearing.advance()
            if hearing.error:
                self._stop_listening()
                self._fail(hearing.error)
            else:
                self._follow(hearing)
        self._publish_state()
        if self._tick:
            self._tick.cancel()
        self._tick = self._loop.call_later(TICK_S, self._advance) if self._hearing else None

    def _follow(self, hearing: Hearing) -> None:
        said = self._said(hearing)
        if self._turn:
            self._yield_floor(self._turn, hearing, said)
        text = f"{self._lead} {said}".strip()
        if self._guess and (hearing.has_gone_on or not words.are_same(self._guess.text, text)):
            self._drop_guess()
        if self._turn or not text or words.is_stop(said):
            if hearing.is_over:
                if self._woken and not text:  # the request is still to come
                    self._awake_until = self._loop.time() + NO_SPEECH_S
                self._stop_listening()
            return
        if not self._guess and (hearing.is_over or self._is_worth_guessing(hearing)):
            self._guess = self._start(text, language=hearing.heard.language or None)
            self._guess_marks = hearing.marks
            hearing.take_news()
        if self._guess and hearing.is_over:
            guess, self._guess = self._guess, None
            self._commit(guess, hearing.origin, **self._guess_marks)
            self._stop_listening()
        elif hearing.has_gone_on and hearing.take_news():
            self._chat.prefill(words.without_last_word(text))

    def _said(self, hearing: Hearing) -> str:
        text = hearing.heard.text.strip()
        if self._woken and hearing.utterance.speech_frames < WAKE_TAIL_FRAMES:
            return ""
        wake_word = self._ear.wake_word
        return (
            words.without_leading(wake_word.phrase, text, expected=self._woken)
            if wake_word
            else text
        )

    def _yield_floor(self, turn: Turn, hearing: Hearing, said: str) -> None:
        """Pause the turn for what may be speech, and end it for words that are no "mm-hm"."""
        if turn.gate.is_open and (hearing.utterance.certainty > BARGE_IN or not turn.has_sounded):
            turn.gate.shut()
        if turn.gate.is_open or not said or words.is_backchannel(said) or not hearing.is_reliable:
            return
        if turn.gate.played_s() < GOING_ON_S and not words.is_stop(said) and turn.language:
            self._lead, self._turn = turn.text.rstrip(".。"), None
            turn.discard()
        else:
            self._turn = None
            turn.interrupt()

    def _is_worth_guessing(self, hearing: Hearing) -> bool:
        if self._chat.metered or not self._settings.speed.speculate or not hearing.is_current:
            return False
        waited = hearing.utterance.silence_s > UNLIKELY_END_WAIT_S
        return hearing.completeness > LIKELY_END or waited or bool(hearing.released_at)

    def _listen(self, pre_roll_frames: int) -> Hearing:
        pre_roll = self._ear.pre_roll(pre_roll_frames)
        self._hearing = Hearing(self._recogniser, self._settings, pre_roll, self._advance)
        return self._hearing

    def _stop_listening(self) -> None:
        if self._hearing:
            self._hearing.cancel()
            self._ear.forget(self._hearing.utterance.now)
        self._hearing, self._lead, self._woken = None, "", False
        self._key.forget()
        self._drop_guess()
        if self._turn and not self._turn.gate.is_open:
            self._turn.gate.open()

    def _start(self, text: str, *, language: str | None = None, silent: bool = False) -> Turn:
        mouth = None if silent else self._mouth
        return Turn(text, self._chat, mouth, self._bus, language=language, on_sound=self._advance)

    def _drop_guess(self) -> None:
        if self._guess:
            self._guess.discard()
        self._guess = None

    def _commit(self, turn: Turn, origin: float, **marks: float) -> None:
        self._turn = turn
        turn.commit(origin, **marks)
        turn.task.add_done_callback(lambda _: self._turn_done(turn))

    def _interrupt(self) -> None:
        turn, self._turn = self._turn, None
        if turn:
            turn.interrupt()
            self._forget_own_voice(turn)

    def _turn_done(self, turn: Turn) -> None:
        if not turn.task.cancelled() and isinstance(error := turn.task.exception(), VoicedError):
            self._fail(error)
        if turn is self._turn:
            self._turn = None
            self._awake_until = self._loop.time() + self._settings.listen.follow_up_s
            self._forget_own_voice(turn)
            self._advance()

    def _forget_own_voice(self, turn: Turn) -> None:
        if turn.has_sounded and self._settings.listen.mode == "push-to-talk":  # no canceller runs
            self._ear.forget(self._loop.time() + OWN_VOICE_S)

    def _fail(self, error: VoicedError) -> None:
        self._bus.publish(Failure(str(error)))
        self._cue(cues.FAILURE)

    def _cue(self, sound: Sound) -> None:
        if self._settings.speak.cues:
            self._mouth.chime(sound)

    def _refuse_if_muted(self) -> None:
        if self._muted:
            self._cue(cues.FAILURE)
            raise VoicedError("The microphone is muted; run `voiced unmute`.")

    def _publish_state(self) -> None:
        state = self._current_state()
        if state == self.state:
            return
        was_busy, busy = (
            each in ("listening", "thinking", "speaking") for each in (self.state, state)
        )
        if busy != was_busy:
            self._source.attend(busy)
            if busy:
                self._attention.enter_context(self._chat.attending())
            else:
                self._attention.close()
        self.state = state
        self._bus.publish(StateChanged(state))

    def _current_state(self) -> State:
        if self._turn and self._turn.gate.is_open:
            return "speaking" if self._turn.has_sounded else "thinking"
        if self._hearing:
            return "thinking" if self._hearing.released_at else "listening"
        return "muted" if self._muted else "idle"
