"""An invisible window that takes the keyboard focus for a moment.

GNOME shows the clipboard and the modifier keys only to the client that has the focus.
"""

import os
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager

from voiced.desktop.environment import APP_ID
from voiced.desktop.wayland.connection import Compositor, EventArguments
from voiced.errors import VoicedError
from voiced.memfd import memory_file

# Requests
_DESTROY = 0  # of all that this file creates, but for the pool
_CREATE_SURFACE, _ATTACH, _COMMIT = 0, 1, 6
_CREATE_POOL, _CREATE_BUFFER, _DESTROY_POOL = 0, 0, 1
_GET_XDG_SURFACE, _PONG = 2, 3
_GET_TOPLEVEL, _ACK_CONFIGURE = 1, 4
_SET_APP_ID = 3
_GET_KEYBOARD = 1
# Events
_CAPABILITIES = 0
_KEYMAP, _ENTER, _LEAVE, _MODIFIERS = 0, 1, 2, 4

_SEAT_VERSION = 3  # the first in which a keyboard can be released
_HAS_KEYBOARD = 2
_PIXEL_BYTES = 4
_ARGB = 0


class Seat:
    def __init__(self, compositor: Compositor) -> None:
        self.has_keyboard = False
        self.id = compositor.bind("wl_seat", _SEAT_VERSION, self._on_event)

    def _on_event(self, event: int, arguments: EventArguments) -> None:
        if event == _CAPABILITIES:
            self.has_keyboard = bool(arguments.number() & _HAS_KEYBOARD)


class KeyboardFocus:
    """What the compositor has said of the keyboard."""

    def __init__(self) -> None:
        self.serial: int | None = None  # None without the focus
        self.modifiers_down = False

    def on_event(self, event: int, arguments: EventArguments) -> None:
        if event == _KEYMAP:
            os.close(arguments.descriptor())
        elif event == _ENTER:
            self.serial = arguments.number()
        elif event == _LEAVE:
            self.serial = None
        elif event == _MODIFIERS:
            arguments.number()  # the serial
            self.modifiers_down = bool(arguments.number())


class FocusWindow:
    def __init__(self, compositor: Compositor, seat: Seat) -> None:
        self._compositor = compositor
        self._seat = seat
        self._surfaces = compositor.bind("wl_compositor")
        self._shell = compositor.bind("xdg_wm_base", handler=self._on_ping)
        self._pixel = _transparent_pixel(compositor)

    @asynccontextmanager
    async def focused(self) -> AsyncIterator[KeyboardFocus]:
        """Afterwards the desktop gives the focus back to the window that had it."""
        compositor = self._compositor
        refusal = VoicedError("The desktop keeps the keyboard to itself; click into a window.")
        if not await compositor.until(lambda: self._seat.has_keyboard):
            raise refusal
        focus = KeyboardFocus()
        with ExitStack() as stack:
            keyboard = compositor.create(self._seat.id, _GET_KEYBOARD, handler=focus.on_event)
            stack.callback(compositor.send, keyboard, _DESTROY)
            self._show(stack)
            if not await compositor.until(lambda: focus.serial is not None):
                raise refusal
            await compositor.round_trip()  # the modifiers follow the focus
            yield focus
        await compositor.round_trip()

    def _show(self, stack: ExitStack) -> None:
        compositor = self._compositor

        def on_configure(_: int, arguments: EventArguments) -> None:
            compositor.send(role, _ACK_CONFIGURE, arguments.number())
            compositor.send(surface, _ATTACH, self._pixel, 0, 0)
            compositor.send(surface, _COMMIT)

        surface = compositor.create(self._surfaces, _CREATE_SURFACE)
        role = compositor.create(self._shell, _GET_XDG_SURFACE, surface, handler=on_configure)
        toplevel = compositor.create(role, _GET_TOPLEVEL)
        for part in (surface, role, toplevel):
            stack.callback(compositor.send, part, _DESTROY)
        # To answer a late event for a destroyed window would be a protocol error.
        stack.callback(compositor.listen, role, lambda *_: None)
        compositor.send(toplevel, _SET_APP_ID, APP_ID)
        compositor.send(surface, _COMMIT)

    def _on_ping(self, _: int, arguments: EventArguments) -> None:
        self._compositor.send(self._shell, _PONG, arguments.number())


def _transparent_pixel(compositor: Compositor) -> int:
    shared_memory = compositor.bind("wl_shm")
    with memory_file() as file:
        file.truncate(_PIXEL_BYTES)
        pool = compositor.create(
            shared_memory, _CREATE_POOL, _PIXEL_BYTES, descriptor=file.fileno()
        )
    pixel = compositor.create(pool, _CREATE_BUFFER, 0, 1, 1, _PIXEL_BYTES, _ARGB)
    compositor.send(pool, _DESTROY_POOL)
    return pixel
