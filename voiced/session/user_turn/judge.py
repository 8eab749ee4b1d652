"""Asks the turn detector about each pause of an utterance, and again as the pause goes on."""

import asyncio
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from voiced import words
from voiced.errors import VoicedError
from voiced.session.inbox import Inbox, RecognitionDone
from voiced.session.user_turn.utterance import Utterance
from voiced.stt.base import EMPTY, Transcription
from voiced.turn_detection import silence
from voiced.turn_detection.base import Pause, TurnDetector
from voiced.turn_detection.patience import LearntPatience

MID_PHRASE = 0.07  # an end probability below which more words are all but certain
_FINISHED_WITH_KEY = 0.3  # the key ends the turn, so a wrong guess costs little


@dataclass(frozen=True)
class TurnTaking:
    """What a session's pauses are judged with, besides the speech."""

    detector: TurnDetector
    patience: LearntPatience
    last_reply: Callable[[], str]
    is_command: Callable[[str], bool]


@dataclass(frozen=True)
class _Look:
    transcription: Transcription = EMPTY
    at: float = -math.inf
    interim: bool = True


class PauseJudge:
    def __init__(self, utterance: Utterance, turn_taking: TurnTaking, inbox: Inbox) -> None:
        self.end_probability = 1.0  # without words there is nothing to wait for
        self._utterance = utterance
        self._turn_taking = turn_taking
        self._inbox = inbox
        self._task: asyncio.Task[float] | None = None
        self._started = _Look()
        self._finished = _Look()
        self._probabilities: list[float] = []  # of the looks at these words, less interim ones

    def advance(self, transcription: Transcription, *, interim: bool) -> None:
        """Start a look if one is due. `interim` says that it could not end the turn."""
        utterance = self._utterance
        interim = interim or utterance.silence_s < silence.LOOKS_S[0]
        looked_at_s = -math.inf if self._started.interim else self._silence_at(self._started)
        is_time = any(looked_at_s < each <= utterance.silence_s for each in silence.LOOKS_S)
        if transcription == self._started.transcription and (interim or self._task or not is_time):
            return
        self.cancel()
        self._started = _Look(transcription, utterance.last_frame_at, interim)
        if transcription.text:
            self._task = asyncio.create_task(self._look(self._started))
            self._inbox.post_when_done(self._task, RecognitionDone(self._task))
        else:
            self._take(1.0)

    def accept(self, task: asyncio.Task[Any]) -> None:
        """Take up the result of a look, or raise its error."""
        if task is not self._task:
            return
        self._task = None
        if task.cancelled():
            raise VoicedError("The turn detector cancelled itself; check its code.")
        self._take(task.result())

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()
        self._task = None

    @property
    def is_current(self) -> bool:
        """Whether `end_probability` is for the latest transcription."""
        return self._finished.transcription == self._started.transcription

    @property
    def has_heard_pause(self) -> bool:
        """Whether this very pause has been judged in full."""
        look = self._finished
        return self.is_current and not look.interim and self._silence_at(look) > 0

    def sounds_finished(self, *, keyed: bool) -> bool:
        """Whether the end is too likely to spend time on another STT pass."""
        likely = _FINISHED_WITH_KEY if keyed else silence.FINISHED
        return self.is_current and self.end_probability >= likely

    @property
    def silence_needed_s(self) -> float:
        return silence.silence_needed_s(self.end_probability) * self._turn_taking.patience.factor

    def _silence_at(self, look: _Look) -> float:
        return look.at - self._utterance.speech_end

    def _take(self, probability: float) -> None:
        look = self._started
        if not words.are_same(look.transcription.text, self._finished.transcription.text):
            self._probabilities.clear()
        if not look.interim:
            self._probabilities.append(probability)
        self.end_probability = silence.joined(self._probabilities or [probability])
        self._finished = look

    async def _look(self, look: _Look) -> float:
        turn_taking = self._turn_taking
        text = look.transcription.text
        pause = Pause(
            look.transcription,
            self._utterance.samples(tail_s=silence.LOOKS_S[-1]),
            turn_taking.last_reply(),
            words.is_stop(text) or turn_taking.is_command(text),
            look.interim,
        )
        return await turn_taking.detector.end_probability(pause)
