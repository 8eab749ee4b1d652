"""GNOME's shortcuts and keyboard settings, through `gsettings`."""

import ast
import json
import re
import shlex
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from dbus_fast import DBusError

from voiced import paths
from voiced.desktop import programs
from voiced.desktop.dbus import Remote
from voiced.desktop.hotkeys.chord import Chord, KeyListener
from voiced.desktop.hotkeys.holds import GnomeHolds, Holds, KeyRepeat
from voiced.desktop.hotkeys.shortcuts import DesktopEnvironment, Shortcut
from voiced.errors import VoicedError

_MEDIA_KEYS = "org.gnome.settings-daemon.plugins.media-keys"
_CUSTOM = f"{_MEDIA_KEYS}.custom-keybinding"
_CUSTOM_FOLDER = "/org/gnome/settings-daemon/plugins/media-keys/custom-keybindings/"
_BUILT_IN = (
    "org.gnome.desktop.wm.keybindings",
    "org.gnome.mutter.keybindings",
    "org.gnome.mutter.wayland.keybindings",
    "org.gnome.shell.keybindings",
    _MEDIA_KEYS,
)
_MODIFIER_ALIASES = {"control": "ctrl", "primary": "ctrl", "mod1": "alt", "mod4": "super"}

# The services that a key's signal passes through, in order, with a property of each.
_PORTAL_PATH = "/org/freedesktop/portal/desktop"
_SIGNAL_ROUTE = (
    ("org.gnome.Shell", "/org/gnome/Shell", "org.gnome.Shell", "ShellVersion"),
    (
        "org.freedesktop.impl.portal.desktop.gnome",
        _PORTAL_PATH,
        "org.freedesktop.impl.portal.GlobalShortcuts",
        "version",
    ),
    (
        "org.freedesktop.portal.Desktop",
        _PORTAL_PATH,
        "org.freedesktop.portal.GlobalShortcuts",
        "version",
    ),
)


class Gnome(DesktopEnvironment):
    name = "GNOME"
    has_custom_shortcuts = True

    def portal_id(self, shortcut: Shortcut) -> str:
        return shortcut.id_with_key

    def holds(self, listener: KeyListener) -> Holds:
        return GnomeHolds(listener, _key_repeat, self._flush)

    async def key_in_force(self, shortcut: Shortcut, trigger: str) -> str:
        """`trigger` is a translated sentence, like "Press <Control>F9", even for a dead key."""
        if not trigger:
            raise VoicedError(
                f'GNOME has no key for "{shortcut.description}"; '
                "set one in Settings > Apps > voiced."
            )
        if with_modifiers := re.search(r"(<\w+>)+\w+", trigger, re.ASCII):
            chord = _parse(with_modifiers[0])
        elif shortcut.chord.key in re.findall(r"\w+", trigger.lower(), re.ASCII):
            chord = Chord((), shortcut.chord.key)
        else:
            return trigger.removeprefix("Press ")
        await _check_free(chord)
        return chord.title

    async def check_free(self, shortcut: Shortcut) -> None:
        await _check_free(shortcut.chord)

    async def custom_shortcuts(self) -> dict[str, str]:
        keys = {}
        for path in filter(_is_ours, await _custom_paths()):
            binding = (await _read(f"{_CUSTOM}:{path}")).get("binding")
            keys[path.split("/")[-2]] = _parse(binding).title if binding else ""
        return keys

    async def add_custom_shortcut(self, shortcut: Shortcut) -> None:
        chord = shortcut.chord
        await _check_free(chord)
        path = f"{_CUSTOM_FOLDER}{shortcut.custom_id}/"
        values = {
            "name": shortcut.custom_title,
            "command": shlex.join([str(paths.executable()), *shortcut.toggle_arguments]),
            "binding": "".join(f"<{name.title()}>" for name in chord.modifiers) + chord.keysym()[0],
        }
        for key, value in values.items():
            await _write(f"{_CUSTOM}:{path}", key, value)
        await _write(_MEDIA_KEYS, "custom-keybindings", [*await _custom_paths(), path])

    async def remove_custom_shortcuts(self) -> None:
        listed = await _custom_paths()
        if ours := list(filter(_is_ours, listed)):
            await _write(_MEDIA_KEYS, "custom-keybindings", [p for p in listed if p not in ours])
        for path in ours:
            await _gsettings("reset-recursively", f"{_CUSTOM}:{path}")

    async def _flush(self) -> None:
        """A service answers only after it has passed on the signals that came before."""
        for service, path, interface, name in _SIGNAL_ROUTE:
            with suppress(DBusError):
                await Remote(self._connection, service, path).property(interface, name)


async def _key_repeat() -> KeyRepeat | None:
    keyboard = await _read("org.gnome.desktop.peripherals.keyboard")
    if not keyboard.get("repeat"):
        return None
    return KeyRepeat(keyboard["delay"] / 1000, keyboard["repeat-interval"] / 1000)


async def _check_free(chord: Chord) -> None:
    async for title, binding in _bindings():
        if _parse(binding).is_same(chord):
            raise VoicedError(
                f'GNOME uses {chord.title} for "{title}"; choose another hotkey, '
                "or free it in Settings > Keyboard and restart voiced."
            )


async def _bindings() -> AsyncIterator[tuple[str, str]]:
    """GNOME's own shortcuts and the user's custom ones, each as a title and a key."""
    for schema in _BUILT_IN:
        for name, value in (await _read(schema)).items():
            if isinstance(value, list):
                for binding in value:
                    yield name, binding
    for path in await _custom_paths():
        if custom := await _read(f"{_CUSTOM}:{path}"):
            yield custom["name"], custom["binding"]


def _parse(binding: str) -> Chord:
    """From GTK's spelling, like "<Control><Alt>space"."""
    *modifiers, key = binding.lower().replace("<", "").split(">")
    return Chord(tuple(_MODIFIER_ALIASES.get(name, name) for name in modifiers), key)


def _is_ours(path: str) -> bool:
    return path.startswith(f"{_CUSTOM_FOLDER}voiced-")


async def _custom_paths() -> list[str]:
    return list((await _read(_MEDIA_KEYS)).get("custom-keybindings", []))


async def _read(schema: str) -> dict[str, Any]:
    """Its booleans, numbers, strings and lists. Empty if this GNOME lacks the schema."""
    try:
        listing = await _gsettings("list-recursively", schema)
    except VoicedError:
        return {}
    values = {}
    for line in listing.splitlines():
        _, key, text = line.split(" ", 2)
        text = re.sub(r"^(@\w+|uint32) ", "", text)
        with suppress(ValueError, SyntaxError):
            values[key] = ast.literal_eval(text.title() if text in ("true", "false") else text)
    return values


async def _write(schema: str, key: str, value: str | list[str]) -> None:
    await _gsettings("set", schema, key, json.dumps(value, ensure_ascii=False))


async def _gsettings(*arguments: str) -> str:
    printed = await programs.run(["gsettings", *arguments], remedy="try from a GNOME login.")
    return printed.decode(errors="replace")
