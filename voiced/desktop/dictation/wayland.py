"""Types on Wayland: with wtype where the compositor allows that, and otherwise by pasting."""

from voiced.desktop import programs
from voiced.desktop.dictation import x11
from voiced.desktop.dictation.remote_desktop import RemoteDesktop
from voiced.desktop.wayland.clipboard import WaylandClipboard
from voiced.desktop.wayland.connection import Compositor

VIRTUAL_KEYBOARD = "zwp_virtual_keyboard_manager_v1"

_WTYPE_REMEDY = "check that the compositor allows virtual keyboards."


class WaylandTyping:
    def __init__(self) -> None:
        self._remote_desktop = RemoteDesktop()
        self._connection: tuple[Compositor, WaylandClipboard] | None = None

    def close(self) -> None:
        if self._connection:
            self._connection[0].close()

    async def type_text(self, text: str) -> None:
        compositor, clipboard = await self._connect()
        if not compositor.offers(VIRTUAL_KEYBOARD):
            await self._paste_through_portal(clipboard, text)
        elif "\n" in text:  # a pasted line break sends no message and runs no command
            programs.require("wtype")
            await clipboard.paste(text, _press_paste_with_wtype)
        else:
            # wtype is a keyboard of its own, so it shares no modifiers with the real one.
            await programs.type_with(["wtype", "-"], text, remedy=_WTYPE_REMEDY)

    async def copy(self, text: str) -> None:
        _, clipboard = await self._connect()
        await clipboard.copy(text)

    async def _paste_through_portal(self, clipboard: WaylandClipboard, text: str) -> None:
        """The portal can type too, but it drops the characters that the layout lacks."""
        async with self._remote_desktop.keyboard() as keyboard:
            if clipboard.sees_modifiers:
                await keyboard.plug_in()  # without any keyboard, no window has the focus
            else:
                await x11.keys_up()  # KDE shows modifier keys to X11 programs
            await clipboard.paste(text, keyboard.press_paste)

    async def _connect(self) -> tuple[Compositor, WaylandClipboard]:
        """The connection is kept, since it serves the clipboard that was put back."""
        if not self._connection or self._connection[0].closed:
            compositor = Compositor()
            try:
                await compositor.round_trip()
                self._connection = compositor, WaylandClipboard(compositor)
                await compositor.round_trip()
            except BaseException:
                compositor.close()
                raise
        return self._connection


async def _press_paste_with_wtype() -> None:
    await programs.run(["wtype", "-M", "shift", "-k", "Insert"], remedy=_WTYPE_REMEDY)
