"""Makes sense of a key that repeats, bounces, or whose release arrives before its press."""

import math
from enum import Enum, auto

TAP_S = 0.3
OVERTAKE_S = 0.15  # press and release may be two processes, and either can be the quicker
TOGGLE_REPEAT_S = 0.7  # desktops start repeating a held key after up to 0.66 s


class Gesture(Enum):
    NONE = auto()
    DOWN = auto()
    UP = auto()
    TAP = auto()  # down and up again at once


class Key:
    def __init__(self) -> None:
        self._down_at: float | None = None
        self._stray_release_at = -math.inf
        self._toggled_at = -math.inf

    def press(self, at: float) -> Gesture:
        if self._down_at is not None:
            return Gesture.NONE
        if at < self._stray_release_at + OVERTAKE_S:
            self._stray_release_at = -math.inf
            return Gesture.TAP
        self._down_at = at
        return Gesture.DOWN

    def release(self, at: float) -> Gesture:
        down_at, self._down_at = self._down_at, None
        if down_at is None:
            self._stray_release_at = at
            return Gesture.NONE
        return Gesture.TAP if at - down_at < TAP_S else Gesture.UP

    def is_new_toggle(self, at: float) -> bool:
        last, self._toggled_at = self._toggled_at, at
        return at - last > TOGGLE_REPEAT_S

    def forget(self) -> None:
        """Listening ended some other way, so the next press counts even if a release was lost."""
        self._down_at = None
