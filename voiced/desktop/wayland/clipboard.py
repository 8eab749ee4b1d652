"""Pastes a text through the clipboard, and then puts back what was there."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from voiced.desktop.wayland import selection
from voiced.desktop.wayland.connection import Compositor
from voiced.desktop.wayland.focus import FocusWindow, KeyboardFocus, Seat
from voiced.desktop.wayland.selection import Formats, Selection, SelectionSource
from voiced.errors import VoicedError

log = logging.getLogger(__name__)

KEYS_UP_TIMEOUT = 120.0  # the key may be held for the whole of the next dictation
PASTE_TIMEOUT = 3.0
SETTLE_TIME = 0.1  # for the window to regain the focus, and clipboard managers to finish reading
LINGER_TIME = 0.25  # some programs read more than once for one paste

_TEXT_TYPES = ("text/plain;charset=utf-8", "text/plain", "UTF8_STRING")
_KEEP_OUT_OF_HISTORY = {"x-kde-passwordManagerHint": b"secret"}


class WaylandClipboard:
    """What it copies or puts back can be pasted for as long as the connection is open.

    It sets the primary selection too, since that is what many terminals paste on Shift+Insert.
    """

    def __init__(self, compositor: Compositor) -> None:
        self._compositor = compositor
        self._seat = Seat(compositor)
        protocols = next(
            (pair for pair in selection.PROTOCOLS if compositor.offers(pair[0].manager)),
            selection.PROTOCOLS[-1],
        )
        self._window = FocusWindow(compositor, self._seat) if protocols[0].needs_focus else None
        self._selections = [
            Selection(compositor, protocol, self._seat.id)
            for protocol in protocols
            if compositor.offers(protocol.manager)
        ]

    @property
    def sees_modifiers(self) -> bool:
        """If so, `paste` waits until none is down."""
        return self._window is not None

    async def copy(self, text: str) -> None:
        async with self._access() as focus:
            self._selections[0].set(_as_formats(text), focus.serial)

    async def paste(self, text: str, press_paste_key: Callable[[], Awaitable[None]]) -> None:
        """Raises unless some program read the text after the key."""
        async with self._access() as focus:
            if not await self._compositor.until(lambda: not focus.modifiers_down, KEYS_UP_TIMEOUT):
                raise VoicedError("A modifier key stayed down; let go of it after dictating.")
            saved = [await each.read() for each in self._selections]
            formats = {**_as_formats(text), **_KEEP_OUT_OF_HISTORY}
            sources = [each.set(formats, focus.serial) for each in self._selections]
        await asyncio.sleep(SETTLE_TIME)
        if any(source.replaced for source in sources):  # the key would paste something else
            raise VoicedError("Another program took the clipboard; try again.")
        before = _reads(sources)
        await press_paste_key()
        if not await self._compositor.until(lambda: _reads(sources) > before, PASTE_TIMEOUT):
            # Nothing is put back, since a window that is only slow would paste that instead.
            raise VoicedError("No window took the text; click into a text field first.")
        await asyncio.sleep(LINGER_TIME)
        await self._restore(sources, saved)

    async def _restore(self, sources: list[SelectionSource], saved: list[Formats]) -> None:
        try:
            async with self._access() as focus:
                for each, source, formats in zip(self._selections, sources, saved, strict=True):
                    if source.replaced:  # the user has copied something since
                        continue
                    if formats:
                        each.set(formats, focus.serial)
                    else:
                        each.clear(focus.serial)
        except VoicedError as error:
            log.warning("The clipboard was not put back. %s", error)

    @asynccontextmanager
    async def _access(self) -> AsyncIterator[KeyboardFocus]:
        await self._compositor.round_trip()
        if self._window:
            async with self._window.focused() as focus:
                yield focus
        else:
            yield KeyboardFocus()
            await self._compositor.round_trip()


def _as_formats(text: str) -> Formats:
    return dict.fromkeys(_TEXT_TYPES, text.encode())


def _reads(sources: list[SelectionSource]) -> int:
    return sum(source.reads for source in sources)
