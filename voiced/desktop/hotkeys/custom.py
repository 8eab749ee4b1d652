"""Custom shortcuts that run `voiced toggle`, for a GNOME or KDE whose portal cannot bind a key."""

from contextlib import suppress

from voiced.config.sections.desktop import DesktopSettings
from voiced.desktop import environment
from voiced.desktop.hotkeys import portal
from voiced.desktop.hotkeys.chord import Chords
from voiced.desktop.portal import PortalUnavailableError
from voiced.errors import VoicedError


async def needed(settings: DesktopSettings) -> bool:
    wayland = environment.display_server() == "wayland"
    if not wayland or settings.hotkey_via not in ("auto", "portal"):
        return False
    async with portal.current_desktop() as desktop:
        try:
            await portal.require_portal(desktop)
        except PortalUnavailableError:
            return desktop.has_custom_shortcuts
    return False


async def installed() -> bool:
    """False also where the desktop cannot be reached, as over SSH."""
    with suppress(VoicedError):
        async with portal.current_desktop() as desktop:
            return bool(await desktop.custom_shortcuts())
    return False


async def install(chords: Chords) -> None:
    shortcuts = portal.shortcuts_for(chords)
    async with portal.current_desktop() as desktop:
        await desktop.remove_custom_shortcuts()
        await desktop.remove_stale([])
        for shortcut in shortcuts:
            await desktop.add_custom_shortcut(shortcut)


async def remove() -> None:
    async with portal.current_desktop() as desktop:
        await desktop.remove_custom_shortcuts()
