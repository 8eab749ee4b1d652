"""The hotkey as a key grab on X11."""

import asyncio
import os
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from Xlib import X, error
from Xlib.display import Display

from voiced.desktop import x11
from voiced.desktop.hotkeys.chord import Chord, Chords, KeyListener, KeyTakenError, listed
from voiced.errors import UsageError, VoicedError

_MASKS = {"ctrl": X.ControlMask, "alt": X.Mod1Mask, "shift": X.ShiftMask, "super": X.Mod4Mask}
# A grab matches exact modifiers, and Caps Lock and Num Lock are modifiers.
_LOCKS = (0, X.LockMask, X.Mod2Mask, X.LockMask | X.Mod2Mask)


async def hear(chords: Chords, listener: KeyListener) -> None:
    """Xlib blocks, and any program can hold the server up, so it gets a thread of its own."""
    loop = asyncio.get_running_loop()
    name = os.environ.get("DISPLAY", "")
    thread = ThreadPoolExecutor(1, "x11")
    try:
        display = await loop.run_in_executor(thread, Display, x11.display_name())
        try:
            grab = await loop.run_in_executor(thread, _Grab, display, chords)
            listener.ready(f"{listed(chords)} (X11 grab)")
            await loop.run_in_executor(
                thread, grab.follow, lambda *move: loop.call_soon_threadsafe(listener.moved, *move)
            )
        finally:
            with suppress(OSError):
                display.display.socket.shutdown(socket.SHUT_RDWR)  # wakes the thread
            thread.submit(display.display.socket.close)
    except x11.UNREACHABLE:
        raise VoicedError(f"The X display {name!r} cannot be reached.") from None
    finally:
        thread.shutdown(wait=False)


class _Grab:
    def __init__(self, display: Display, chords: Chords) -> None:
        self._display = display
        self._keysyms = {chord: chord.keysym()[1] for chord in chords}
        self._keycodes = dict.fromkeys(chords, 0)
        self._grab()

    def follow(self, moved: Callable[[Chord, bool], object]) -> None:
        for event in self._events():
            if event.type == X.MappingNotify:
                self._display.refresh_keyboard_mapping(event)
                self._grab()
            elif event.type in (X.KeyPress, X.KeyRelease):
                down = event.type == X.KeyPress
                held = event.state & sum(_MASKS.values())
                for chord, keycode in self._keycodes.items():
                    if keycode == event.detail and (not down or held == _mask(chord)):
                        moved(chord, down)

    def _grab(self) -> None:
        keycodes = {}
        for chord, keysym in self._keysyms.items():
            # Under a layout without the symbol, the old key stays.
            keycodes[chord] = self._display.keysym_to_keycode(keysym) or self._keycodes[chord]
            if not keycodes[chord]:
                raise UsageError(f"This keyboard has no {chord.key}; choose another hotkey.")
        if keycodes == self._keycodes:
            return
        self._keycodes = keycodes
        root = self._display.screen().root
        root.ungrab_key(X.AnyKey, X.AnyModifier)
        for chord, keycode in keycodes.items():
            taken: Any = error.CatchError(error.BadAccess)
            for mask in (_mask(chord) | locks for locks in _LOCKS):
                root.grab_key(keycode, mask, False, X.GrabModeAsync, X.GrabModeAsync, taken)
            self._display.sync()
            if taken.get_error():
                raise KeyTakenError(
                    f"Another program has taken {chord}; free it or choose another."
                )

    def _events(self) -> Iterator[Any]:
        """Events less autorepeat, which is a release and a press with the same time stamp."""
        following: Any = None
        while True:
            event: Any = following or self._display.next_event()
            following = None
            if event.type == X.KeyRelease:
                self._display.sync()  # after this, a press sent with the release has arrived
                if self._display.pending_events():
                    following = self._display.next_event()
                    if _repeats(following, event):
                        following = None
                        continue
            yield event


def _mask(chord: Chord) -> int:
    return sum(_MASKS[modifier] for modifier in chord.modifiers)


def _repeats(event: Any, release: Any) -> bool:
    return event.type == X.KeyPress and (event.detail, event.time) == (release.detail, release.time)
