"""KDE's shortcuts, through its kglobalaccel service."""

import os
import re
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from voiced import paths
from voiced.desktop import entry
from voiced.desktop.dbus import Remote
from voiced.desktop.environment import APP_ID
from voiced.desktop.hotkeys.chord import KeyListener
from voiced.desktop.hotkeys.holds import Holds, KdeHolds
from voiced.desktop.hotkeys.shortcuts import UNNAMED_KEY, DesktopEnvironment, Shortcut
from voiced.errors import VoicedError

# kglobalaccel names an action by its component and id, and then the titles of those two.
_Action = list[str]
_LAUNCH = "_launch"  # the action that runs a desktop file's command
_SETTINGS = "System Settings > Keyboard > Shortcuts"


class Kde(DesktopEnvironment):
    name = "KDE"
    has_custom_shortcuts = True

    def portal_can_bind(self) -> bool:
        """In Plasma 5, BindShortcuts succeeds and binds nothing."""
        return os.environ.get("KDE_SESSION_VERSION") != "5"

    def portal_id(self, shortcut: Shortcut) -> str:
        return shortcut.id_with_key

    def holds(self, listener: KeyListener) -> Holds:
        return KdeHolds(listener)

    def binds_on_listing(self) -> bool:
        return True

    async def remove_stale(self, shortcuts: list[Shortcut]) -> None:
        """With no desktop entry, voiced 0.1 had its keys filed under the terminal's name."""
        wanted = {self.portal_id(shortcut) for shortcut in shortcuts}
        ours = []
        misfiled = []
        for component in await self._call("allMainComponents"):
            for action in await self._call("allActionsForComponent", "as", component):
                if action[0] == APP_ID:
                    ours.append(action)
                elif _is_misfiled(action):
                    misfiled.append(action)
        stale = list(misfiled)
        for action in ours:
            lost_its_key = misfiled and not await self._keys("shortcutKeys", action)
            if action[1] not in wanted or lost_its_key:
                stale.append(action)
        for component, name, *_ in stale:
            await self._call("unregister", "ss", component, name)

    async def key_in_force(self, shortcut: Shortcut, trigger: str) -> str:
        """The portal reports the proposed key even where kglobalaccel has refused it."""
        action = [APP_ID, self.portal_id(shortcut), "", ""]
        if await self._keys("shortcutKeys", action):
            return trigger or UNNAMED_KEY
        await self._check_free(shortcut, action)
        raise VoicedError(f'KDE has no key for "{shortcut.description}"; set one in {_SETTINGS}.')

    async def check_free(self, shortcut: Shortcut) -> None:
        action = [APP_ID, self.portal_id(shortcut), "", ""]
        if not await self._keys("shortcutKeys", action):
            await self._check_free(shortcut, action)

    async def custom_shortcuts(self) -> dict[str, str]:
        titles = {}
        for file in _custom_files():
            action = [file.name, _LAUNCH, "", ""]
            keys = await self._keys("shortcutKeys", action)
            proposed = re.search(r"(?m)^X-KDE-Shortcuts=(.*)", file.read_text(errors="replace"))
            if not keys:
                titles[file.stem] = ""
            elif proposed and keys == await self._keys("defaultShortcutKeys", action):
                titles[file.stem] = proposed[1]
            else:
                titles[file.stem] = UNNAMED_KEY
        return titles

    async def add_custom_shortcut(self, shortcut: Shortcut) -> None:
        file = _custom_folder() / f"{shortcut.custom_id}.desktop"
        lines = (
            "[Desktop Entry]",
            "Type=Application",
            f"Name={shortcut.custom_title}",
            f"Exec={entry.exec_value(paths.executable(), *shortcut.toggle_arguments)}",
            "StartupNotify=false",
            f"X-KDE-Shortcuts={shortcut.chord.title.replace('Super', 'Meta').replace('_', '')}",
        )
        entry.write(file, "\n".join(lines) + "\n")
        # Registering any action of a desktop file makes kglobalaccel load that file.
        await self._call("doRegister", "as", [file.name, "load", shortcut.custom_title, ""])
        await self._call("unregister", "ss", file.name, "load")
        action = [file.name, _LAUNCH, "", ""]
        if not await self._keys("shortcutKeys", action):
            await self._check_free(shortcut, action)
            raise VoicedError(f"KDE did not take {shortcut.chord.title}; set it in {_SETTINGS}.")

    async def remove_custom_shortcuts(self) -> None:
        for file in _custom_files():
            await self._call("unregister", "ss", file.name, _LAUNCH)
            file.unlink()

    async def _check_free(self, shortcut: Shortcut, action: _Action) -> None:
        for key in await self._keys("defaultShortcutKeys", action):
            owner = await self._call("action", "i", key)
            if owner and not _is_misfiled(owner):
                raise VoicedError(
                    f'{owner[2]} uses {shortcut.chord.title} for "{owner[3]}"; '
                    f"choose another hotkey, or give it to voiced in {_SETTINGS}."
                )

    async def _keys(self, method: str, action: _Action) -> list[int]:
        """Qt's code for the first key of each key sequence that is not empty."""
        sequences = await self._call(method, "as", action)
        return [keys[0] for (keys,) in sequences if keys and keys[0]]

    async def _call(self, method: str, signature: str = "", *body: object) -> Any:
        service = Remote(self._connection, "org.kde.kglobalaccel", "/kglobalaccel")
        reply = await service.call(method, signature, *body, interface="org.kde.KGlobalAccel")
        return reply[0] if reply else None


def _is_misfiled(action: _Action) -> bool:
    """Whether it has exactly the id and title that voiced gives a shortcut."""
    _, name, _, title = action
    verb, _, profile = name.partition("-")
    expected = f"Hold to {verb} to {profile}" if profile else f"Hold to {verb}"
    return verb in ("talk", "dictate") and title == expected


def _custom_folder() -> Path:
    return user_data_path() / "kglobalaccel"


def _custom_files() -> list[Path]:
    return sorted(_custom_folder().glob("voiced-*.desktop"))
