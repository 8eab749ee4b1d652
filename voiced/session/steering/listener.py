"""A listener that reports the user's speech, and can leave ending and answering it to a client."""

import asyncio
from dataclasses import dataclass
from typing import Any, Protocol

from voiced.request import DEFAULT_OPTIONS, Request, TurnOptions
from voiced.responses.base import Response
from voiced.session.agent_turn.turn import AgentTurn
from voiced.session.handle import TurnEvents, TurnHandle
from voiced.session.inbox import Submit
from voiced.session.listener import Listener
from voiced.session.user_turn.endpointer import KeyState
from voiced.session.user_turn.turn import UserTurn

HOLD_S = 5.0  # a speculative turn keeps the LLM from its background work


@dataclass(frozen=True)
class TurnRules:
    detects_end: bool = True  # if not, speech is as with a held key, and the other two are off
    answers: bool = True  # without being asked to
    interrupts: bool = True
    options: TurnOptions = DEFAULT_OPTIONS


@dataclass(frozen=True)
class Heard:
    """An utterance that has ended. `request` is None if it had no words, or only said "stop"."""

    text: str
    ended_at: float
    request: Request | None = None
    continues: bool = False  # `request` has the previous utterance too, whose turn was retracted
    answer: TurnHandle | None = None


class SpeechObserver(Protocol):
    """Is called in the session's task. Speech over a reply is reported once it has ended that."""

    def on_speech_started(self, at: float) -> None: ...

    def on_words(self, text: str) -> None: ...

    def on_speech_ended(self, heard: Heard) -> None: ...


@dataclass(frozen=True)
class _Held:
    """The speculative answer to an utterance that has ended."""

    turn: AgentTurn
    waiting_since: float
    until: float


class SteeredListener(Listener):
    observer: SpeechObserver

    def __init__(self, *parts: Any) -> None:
        super().__init__(*parts)
        self._rules = TurnRules()
        self._reported: str | None = None  # the words so far; None until speech is reported
        self._ending: asyncio.Future[None] | None = None
        self._held: _Held | None = None

    @property
    def has_deadlines(self) -> bool:
        return super().has_deadlines or bool(self._held)

    def set_rules(self, rules: TurnRules) -> None:
        self._rules = rules
        self._barge_in.is_enabled = rules.detects_end and rules.interrupts
        if not self._barge_in.is_enabled:
            self._barge_in.close_window()
        if self._user and not self._ending:
            self._apply_rules(self._user)

    def end_audio(self) -> asyncio.Future[None] | None:
        """End the utterance now. The future is done once that has been reported."""
        if self._user and not self._ending:
            self._user.endpointer.end_audio(self._now())
            self._ending = asyncio.get_running_loop().create_future()
        return self._ending

    def clear_audio(self) -> None:
        self._end_utterance()
        self._monitor.discard_until(0)

    def answer(self, request: Request, response: Response | None) -> TurnHandle:
        """Commit the speculative turn if it is the one that is asked for, or else queue a turn."""
        held = self._held
        if held and held.turn.request == request and not (response or self._turns.running):
            self._held = None
            self._turns.commit(held.turn, held.waiting_since)
            return TurnHandle(request.source, held.turn.events, self._inbox)
        self.drop_speculation()
        events = TurnEvents()
        self._turns.enqueue(Submit(request, events, response))
        return TurnHandle(request.source, events, self._inbox)

    def drop_speculation(self) -> None:
        self._drop_uncommitted()
        self._drop_held()

    def advance(self) -> None:
        if self._held and self._now() > self._held.until:
            self._drop_held()
        super().advance()
        if self._user:
            self._report(self._user)

    def stop_listening(self) -> None:
        super().stop_listening()
        self._drop_held()

    @property
    def _answers(self) -> bool:
        return self._rules.detects_end and self._rules.answers and not self._ending

    def _start(self, pre_roll_frames: int) -> UserTurn:
        user = super()._start(pre_roll_frames)
        self._apply_rules(user)
        return user

    def _apply_rules(self, user: UserTurn) -> None:
        user.set_options(self._rules.options)
        key = KeyState.UNUSED if self._rules.detects_end else KeyState.HELD
        user.endpointer.set_key(key, self._now())

    def _report(self, user: UserTurn) -> None:
        if self._reported is None:
            if self._turns.foreground and self._barge_in.is_enabled and not self._ending:
                return  # a client would stop playing, and it may be a mere "mm-hm"
            self._reported = ""
            self.observer.on_speech_started(user.utterance.speech_start)
        if user.said != self._reported:
            self._reported = user.said
            self._drop_held()
            self._interrupt_written_replies()
            self.observer.on_words(user.said)

    def _interrupt_written_replies(self) -> None:
        """Barge-in knows only the turn that has the speaker."""
        for turn in self._turns.running if self._barge_in.is_enabled else ():
            if turn.request.options.silent:
                self._turns.cancel(turn.id)

    def _prepare_answer(self, user: UserTurn, request: Request) -> None:
        self._report(user)
        if self._turns.has_question and not self._barge_in.is_enabled:
            return
        if self._answers or not self._router.is_metered(request):
            super()._prepare_answer(user, request)

    def _finish(self, user: UserTurn) -> None:
        self._report(user)
        request = user.request()
        if self._reported is not None:
            self._reported = None
            answer = self._answer_or_hold(user, request) if request else None
            ended_at = user.utterance.speech_end
            heard = Heard(user.said, ended_at, request, bool(user.earlier), answer)
            self.observer.on_speech_ended(heard)
        super()._finish(user)

    def _answer_or_hold(self, user: UserTurn, request: Request) -> TurnHandle | None:
        if self._turns.foreground and not self._barge_in.is_enabled:  # a ring has begun
            self._drop_uncommitted()
        turn = self._uncommitted
        if self._answers and turn:  # `_finish` commits it
            return TurnHandle(request.source, turn.events, self._inbox)
        if self._answers:
            return self.answer(request, None)
        if turn:
            # Its text may differ in punctuation, and a client asks for the final one.
            turn.request = request
            self._drop_held()
            self._held = _Held(turn, user.endpointer.waiting_since, self._now() + HOLD_S)
            self._uncommitted = None
        return None

    def _end_utterance(self) -> None:
        if self._user and self._reported is not None:
            self.observer.on_speech_ended(Heard("", self._user.utterance.speech_end))
        self._reported = None
        if self._ending and not self._ending.done():
            self._ending.set_result(None)
        self._ending = None
        super()._end_utterance()

    def _drop_held(self) -> None:
        if self._held:
            self._held.turn.discard()
        self._held = None
