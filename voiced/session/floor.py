"""The one committed turn, which has the speaker to itself."""

import asyncio
from collections.abc import Callable

from voiced.audio import cues
from voiced.errors import VoicedError
from voiced.events import Failure
from voiced.pcm import Sound
from voiced.session.turn import Stage, Turn


class Floor:
    """`vacated` is called with each turn that leaves, for whatever reason."""

    def __init__(self, stage: Stage, with_cues: bool, vacated: Callable[[Turn], None]) -> None:
        self._stage, self._with_cues, self._vacated = stage, with_cues, vacated
        self.turn: Turn | None = None

    def give_to(self, turn: Turn, origin: float, **marks: float) -> None:
        self.turn = turn
        turn.commit(origin, **marks)
        turn.task.add_done_callback(lambda _: self._done(turn))

    def interrupt(self) -> None:
        if turn := self.turn:
            turn.interrupt()
            self._vacate(turn)

    def take_back(self) -> None:
        """End the turn as if it had never been."""
        if turn := self.turn:
            turn.discard()
            self._vacate(turn)

    def resume(self) -> None:
        if self.turn and not self.turn.gate.is_open:
            self.turn.gate.open()

    @property
    def consent(self) -> asyncio.Future[bool] | None:
        """What a waiting tool call needs to be given."""
        waiting = self.turn.consent if self.turn else None
        return waiting if waiting and not waiting.done() else None

    def cue(self, sound: Sound) -> None:
        if self._with_cues and self._stage.mouth:
            self._stage.mouth.chime(sound)

    def fail(self, error: VoicedError) -> None:
        self._stage.bus.publish(Failure(str(error)))
        self.cue(cues.FAILURE)

    def _done(self, turn: Turn) -> None:
        if not turn.task.cancelled() and isinstance(error := turn.task.exception(), VoicedError):
            self.fail(error)
        if turn is self.turn:
            self._vacate(turn)
            self._stage.changed()

    def _vacate(self, turn: Turn) -> None:
        self.turn = None
        self._vacated(turn)
