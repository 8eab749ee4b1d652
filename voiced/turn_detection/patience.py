"""Adapts the wait for the end of a turn to one person: each cut-in lengthens it."""

from typing import Literal

from pydantic import BaseModel, Field

from voiced import paths
from voiced.statefile import RetryingStateFile

LEAST = 0.85
MOST = 2.0
_AFTER_CUT_IN = 1.1
_TURNS_PER_CUT_IN = 20  # at this rate, the steps up and down cancel out


class _StoredPatience(BaseModel):
    version: Literal[1] = 1
    factor: float = Field(allow_inf_nan=False)


class LearntPatience:
    """A factor on the wait, beside `listen.patience`. A stored one must be loaded and closed."""

    def __init__(self, *, stored: bool) -> None:
        self.factor = 1.0
        self._file = None
        if stored:
            self._file = RetryingStateFile(paths.state_dir, "patience.json", _StoredPatience)

    def load(self) -> None:
        if self._file and (stored := self._file.load()):
            self.factor = _bounded(stored.factor)

    def learn(self, *, cut_in: bool) -> None:
        """Call this for each utterance that silence ended; `cut_in` if it resumed such a one."""
        step = _AFTER_CUT_IN ** (1 if cut_in else -1 / _TURNS_PER_CUT_IN)
        previous = self.factor
        self.factor = _bounded(previous * step)
        if self._file and self.factor != previous:
            self._file.save(_StoredPatience(factor=self.factor))

    async def aclose(self) -> None:
        if self._file:
            await self._file.aclose()


def _bounded(factor: float) -> float:
    return min(max(factor, LEAST), MOST)
