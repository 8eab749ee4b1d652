"""Turns a key's events into gestures. It may repeat, bounce, or be released before its press."""

import math
from enum import Enum, auto

TAP_S = 0.3
OVERTAKE_S = 0.15  # press and release may be two processes, and either can be the quicker
TOGGLE_REPEAT_S = 0.7  # desktops start repeating a held key after up to 0.66 s


class Gesture(Enum):
    NONE = auto()
    DOWN = auto()
    UP = auto()
    MAYBE_UP = auto()  # the desktop can no longer tell whether the key is held
    TAP = auto()  # down and up again at once


class PushToTalk:
    def __init__(self) -> None:
        self._down_at: float | None = None
        self._unsure = False
        self._stray_release_at = -math.inf
        self._toggled_at = -math.inf

    def press(self, at: float) -> Gesture:
        if self._down_at is not None and not self._unsure:
            return Gesture.NONE
        self.reset()
        if at < self._stray_release_at + OVERTAKE_S:
            self._stray_release_at = -math.inf
            return Gesture.TAP
        self._down_at = at
        return Gesture.DOWN

    def release(self, at: float) -> Gesture:
        down_at = self._down_at
        self.reset()
        if down_at is None:
            self._stray_release_at = at
            return Gesture.NONE
        return Gesture.TAP if at - down_at < TAP_S else Gesture.UP

    def release_unsure(self, at: float) -> Gesture:
        """Either a release or a new press may follow."""
        if self._down_at is None or self._unsure:
            return Gesture.NONE
        self._unsure = True
        return Gesture.TAP if at - self._down_at < TAP_S else Gesture.MAYBE_UP

    def is_new_toggle(self, at: float) -> bool:
        """False for the autorepeat of a key that is bound to `toggle`."""
        previous = self._toggled_at
        self._toggled_at = at
        return at - previous > TOGGLE_REPEAT_S

    def reset(self) -> None:
        """Take the key for up, so that the next press counts even if a release was lost."""
        self._down_at = None
        self._unsure = False
