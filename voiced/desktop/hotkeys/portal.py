"""The hotkeys on Wayland: through the GlobalShortcuts portal, or else as custom shortcuts."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from dbus_fast import DBusError, Variant
from dbus_fast.aio import MessageBus

from voiced import login
from voiced.desktop import environment
from voiced.desktop.dbus import session_bus
from voiced.desktop.hotkeys.chord import NONE, Chords, KeyListener
from voiced.desktop.hotkeys.gnome import Gnome
from voiced.desktop.hotkeys.kde import Kde
from voiced.desktop.hotkeys.shortcuts import DesktopEnvironment, Shortcut
from voiced.desktop.portal import Portal, PortalUnavailableError, connected, is_running
from voiced.errors import UsageError, VoicedError

CUSTOM_RECHECK = 60.0  # seconds between looks at the custom shortcuts

_NAME = "GlobalShortcuts"
_MODIFIERS = {"ctrl": "CTRL", "alt": "ALT", "shift": "SHIFT", "super": "LOGO"}
_DESKTOPS: dict[str, type[DesktopEnvironment]] = {"gnome": Gnome, "kde": Kde}

_Listing = list[tuple[str, dict[str, Variant]]]


async def hear(chords: Chords, listener: KeyListener) -> None:
    shortcuts = shortcuts_for(chords)
    await _require_live_desktop()
    async with current_desktop() as desktop:
        if custom := await _describe_custom(desktop, shortcuts):
            listener.ready(custom)  # the desktop runs `voiced toggle`, so there is nothing to hear
            await asyncio.sleep(CUSTOM_RECHECK)
            return
        await require_portal(desktop)
    async with connected(_NAME) as portal:
        await _follow(portal, _desktop_on(portal.connection), shortcuts, listener)


async def probe(chords: Chords) -> str:
    """Describes the keys as far as is known without binding them. The user sees no dialog."""
    shortcuts = shortcuts_for(chords)
    async with current_desktop() as desktop:
        if custom := await _describe_custom(desktop, shortcuts):
            return custom
        await require_portal(desktop)
        for shortcut in shortcuts:
            await desktop.check_free(shortcut)
    keys = ", ".join(shortcut.chord.title for shortcut in shortcuts)
    return f"{keys} (portal), not bound until voiced is running"


def shortcuts_for(chords: Chords) -> list[Shortcut]:
    for chord in chords:
        chord.keysym()  # raises for an unknown key
    return [Shortcut.of(chord, options) for chord, options in chords.items()]


@asynccontextmanager
async def current_desktop() -> AsyncIterator[DesktopEnvironment]:
    try:
        async with session_bus() as connection:
            yield _desktop_on(connection)
    except DBusError as error:
        raise VoicedError(f"The desktop's shortcuts cannot be reached ({error}).") from None


async def require_portal(desktop: DesktopEnvironment) -> None:
    """Opens no session: on KDE, closing one would deactivate a running daemon's keys."""
    try:
        if not desktop.portal_can_bind():
            raise PortalUnavailableError(f"This {desktop.name}'s portal cannot bind a key.")
        async with connected(_NAME, anonymous=True) as portal:
            await portal.version()
    except PortalUnavailableError as error:
        if not desktop.has_custom_shortcuts:
            raise
        raise PortalUnavailableError(
            f"{str(error).removesuffix('.')}; "
            f"run `voiced service install`, which offers to set a shortcut in {desktop.name}."
        ) from None


async def _require_live_desktop() -> None:
    """A portal that is started during a log-out stays, and is useless to all at the next login."""
    if not login.is_service() or _DESKTOPS.keys().isdisjoint(environment.desktop_names()):
        return  # other desktops may never tell systemd that they are up
    if not await login.graphical_session_is_up():
        with suppress(DBusError):
            async with session_bus() as connection:
                if await is_running(connection):
                    return
        raise VoicedError("There is no graphical session.")


def _desktop_on(connection: MessageBus) -> DesktopEnvironment:
    known = (_DESKTOPS[name] for name in environment.desktop_names() if name in _DESKTOPS)
    return next(known, DesktopEnvironment)(connection)


async def _follow(
    portal: Portal, desktop: DesktopEnvironment, shortcuts: list[Shortcut], listener: KeyListener
) -> None:
    by_id = {desktop.portal_id(shortcut): shortcut for shortcut in shortcuts}
    await desktop.remove_stale(shortcuts)
    session = await _create_session(portal)
    listener.ready(await _describe(desktop, by_id, await _bind(portal, desktop, session, by_id)))
    holds = desktop.holds(listener)
    try:
        while True:
            signal = await portal.next_signal()
            match signal.member, signal.body:
                case "Activated", [_, name, timestamp_ms, _] if name in by_id:
                    holds.activated(by_id[name].chord, timestamp_ms)
                case "Deactivated", [_, name, *_] if name in by_id:
                    holds.deactivated(by_id[name].chord)
                case "ShortcutsChanged", [_, listing]:
                    listener.ready(await _describe(desktop, by_id, listing))
                case "Closed", _ if signal.path == session:
                    raise VoicedError("The desktop closed the shortcut's session.")
    finally:
        holds.cancel_timer()


async def _create_session(portal: Portal) -> str:
    options = {"session_handle_token": Variant("s", "voiced")}
    results = await portal.request("CreateSession", "a{sv}", options)
    if results is None:
        raise VoicedError("The portal refused a session; run `voiced service install`.")
    return str(results["session_handle"].value)


async def _bind(
    portal: Portal, desktop: DesktopEnvironment, session: str, by_id: dict[str, Shortcut]
) -> _Listing:
    if desktop.binds_on_listing():  # KDE opens System Settings at every BindShortcuts
        known = _listing(await portal.request("ListShortcuts", "oa{sv}", session, {}))
        if by_id.keys() <= dict(known).keys():
            return known
    proposals = [(name, _proposal(shortcut)) for name, shortcut in by_id.items()]
    results = await portal.request("BindShortcuts", "oa(sa{sv})sa{sv}", session, proposals, "", {})
    if results is None:  # a retry would put the dialog up again
        raise UsageError(
            "The desktop did not grant the hotkey; restart voiced to be asked again, "
            'or set desktop.hotkey to "none".'
        )
    return _listing(results)


def _proposal(shortcut: Shortcut) -> dict[str, Variant]:
    chord = shortcut.chord
    trigger = "+".join((*(_MODIFIERS[name] for name in chord.modifiers), chord.keysym()[0]))
    return {
        "description": Variant("s", shortcut.description),
        "preferred_trigger": Variant("s", trigger),
    }


def _listing(results: dict[str, Variant] | None) -> _Listing:
    return list(results["shortcuts"].value) if results and "shortcuts" in results else []


async def _describe(
    desktop: DesktopEnvironment, by_id: dict[str, Shortcut], listing: _Listing
) -> str:
    """The keys as the desktop has them, which may differ from those proposed."""
    keys = []
    faults = []
    for name, shortcut in by_id.items():
        trigger = dict(listing).get(name, {}).get("trigger_description")
        try:
            keys.append(await desktop.key_in_force(shortcut, trigger.value if trigger else ""))
        except VoicedError as error:
            faults.append(str(error))
    return _description(keys, "portal", faults)


async def _describe_custom(desktop: DesktopEnvironment, shortcuts: list[Shortcut]) -> str:
    """Empty if voiced has set no custom shortcut."""
    custom = await desktop.custom_shortcuts()
    if not custom:
        return ""
    keys = []
    faults = []
    for shortcut in shortcuts:
        if key := custom.get(shortcut.custom_id):
            keys.append(key)
        else:
            faults.append(
                f"{desktop.name} has no shortcut for {shortcut.chord.title}; "
                "run `voiced service install` again."
            )
    return _description(keys, f"{desktop.name} shortcut, tap to start and end", faults)


def _description(keys: list[str], way: str, faults: list[str]) -> str:
    parts = [f"{', '.join(keys)} ({way})"] if keys else []
    if faults:
        parts.append(f"{NONE}: {faults[0]}")
    return ", ".join(parts)
