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

from voiced.desktop.hotkeys.chord import Chord, Listener
from voiced.errors import UsageError, VoicedError

_MASKS = {"ctrl": X.ControlMask, "alt": X.Mod1Mask, "shift": X.ShiftMask, "super": X.Mod4Mask}
# A grab matches exact modifiers, and Caps Lock and Num Lock are modifiers.
_LOCKS = (0, X.LockMask, X.Mod2Mask, X.LockMask | X.Mod2Mask)


async def hear(chord: Chord, listener: Listener) -> None:
    """Xlib blocks, and any program can hold the server up, so it gets a thread of its own."""
    loop = asyncio.get_running_loop()
    name = os.environ.get("DISPLAY", "")
    thread = ThreadPoolExecutor(1, "x11")
    try:
        # Told nothing, Xlib would try TCP whenever the local socket is missing.
        display = await loop.run_in_executor(
            thread, Display, f"unix/{name}" if name.startswith(":") else name
        )
        try:
            grab = await loop.run_in_executor(thread, _Grab, display, chord)
            listener.ready(f"{chord} (X11 grab)")
            await loop.run_in_executor(
                thread, grab.follow, lambda down: loop.call_soon_threadsafe(listener.moved, down)
            )
        finally:
            with suppress(OSError):
                display.display.socket.shutdown(socket.SHUT_RDWR)  # wakes the thread
            thread.submit(display.display.socket.close)
    except (error.DisplayError, error.ConnectionClosedError, OSError):
        raise VoicedError(f"The X display {name!r} cannot be reached.") from None
    finally:
        thread.shutdown(wait=False)


class _Grab:
    def __init__(self, display: Display, chord: Chord) -> None:
        self._display = display
        self._chord = chord
        self._keysym = chord.keysym()[1]
        self._keycode = 0
        self._grab()
        if not self._keycode:
            raise UsageError(f"This keyboard has no {chord.key}; choose another desktop.hotkey.")

    def follow(self, moved: Callable[[bool], object]) -> None:
        for event in self._events():
            if event.type == X.MappingNotify:
                self._display.refresh_keyboard_mapping(event)
                self._grab()
            elif event.type in (X.KeyPress, X.KeyRelease) and event.detail == self._keycode:
                moved(event.type == X.KeyPress)

    def _grab(self) -> None:
        keycode = self._display.keysym_to_keycode(self._keysym)
        if keycode in (0, self._keycode):  # under a layout without the symbol, the old key stays
            return
        self._keycode = keycode
        root = self._display.screen().root
        root.ungrab_key(X.AnyKey, X.AnyModifier)
        mask = sum(_MASKS[modifier] for modifier in self._chord.modifiers)
        taken: Any = error.CatchError(error.BadAccess)
        for locks in _LOCKS:
            root.grab_key(keycode, mask | locks, False, X.GrabModeAsync, X.GrabModeAsync, taken)
        self._display.sync()
        if taken.get_error():
            raise VoicedError(
                f"Another program has taken {self._chord}; free it or change desktop.hotkey."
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


def _repeats(event: Any, release: Any) -> bool:
    return event.type == X.KeyPress and (event.detail, event.time) == (release.detail, release.time)
