"""The hotkeys through the desktop's GlobalShortcuts portal, as on Wayland."""

from dbus_fast import Variant

from voiced.desktop.hotkeys.chord import Chord, Chords, Listener
from voiced.desktop.portal import Portal, connected
from voiced.errors import UsageError, VoicedError
from voiced.request import Request

_NAME = "GlobalShortcuts"
_MODIFIERS = {"ctrl": "CTRL", "alt": "ALT", "shift": "SHIFT", "super": "LOGO"}

_Shortcuts = list[tuple[str, dict[str, Variant]]]


async def hear(chords: Chords, listener: Listener) -> None:
    wishes = [_wish(chord, purpose) for chord, purpose in chords.items()]
    by_id = {shortcut: chord for (shortcut, _), chord in zip(wishes, chords, strict=True)}
    async with connected(_NAME) as portal:
        session = await _create_session(portal)
        listener.ready(_describe(wishes, await _bind(portal, session, wishes)))
        while True:
            signal = await portal.next_signal()
            match signal.member, signal.body:
                case "Activated" | "Deactivated", [_, shortcut, *_] if shortcut in by_id:
                    listener.moved(by_id[shortcut], signal.member == "Activated")
                case "ShortcutsChanged", [_, shortcuts]:
                    listener.ready(_describe(wishes, shortcuts))
                case "Closed", _ if signal.path == session:
                    raise VoicedError("The desktop closed the shortcut's session.")


async def probe() -> None:
    """Raises unless the portal would take a shortcut. The user sees no dialog."""
    async with connected(_NAME) as portal:
        await _create_session(portal)


def _wish(chord: Chord, purpose: Request) -> tuple[str, dict[str, Variant]]:
    """The desktop remembers a shortcut by its id, so that follows the purpose, not the key."""
    verb = "dictate" if purpose.dictate else "talk"
    shortcut, description = verb, f"Hold to {verb}"
    if purpose.profile:
        shortcut, description = f"{verb}-{purpose.profile}", f"{description} to {purpose.profile}"
    trigger = "+".join((*(_MODIFIERS[name] for name in chord.modifiers), chord.keysym()[0]))
    return shortcut, {
        "description": Variant("s", description),
        "preferred_trigger": Variant("s", trigger),
    }


async def _create_session(portal: Portal) -> str:
    options = {"session_handle_token": Variant("s", "voiced")}
    results = await portal.request("CreateSession", "a{sv}", options)
    if results is None:
        raise VoicedError("The portal refused a session; run `voiced service install`.")
    return str(results["session_handle"].value)


async def _bind(portal: Portal, session: str, wishes: _Shortcuts) -> _Shortcuts:
    results = await portal.request("BindShortcuts", "oa(sa{sv})sa{sv}", session, wishes, "", {})
    if results is None:  # asking again would put the dialog up again
        raise UsageError(
            "The desktop did not grant the hotkey; restart voiced to be asked again, "
            'or set desktop.hotkey to "none".'
        )
    return list(results["shortcuts"].value) if "shortcuts" in results else []


def _describe(wishes: _Shortcuts, granted: _Shortcuts) -> str:
    """The desktop has the last word on the keys."""
    triggers = [dict(granted).get(name, {}).get("trigger_description") for name, _ in wishes]
    keys = [(trigger and trigger.value) or "as set in the desktop" for trigger in triggers]
    return f"{', '.join(keys)} (portal)"
