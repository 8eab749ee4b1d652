"""A hotkey as a Wayland desktop files it, and what differs from one such desktop to the next."""

import re
from dataclasses import dataclass
from typing import Self

from dbus_fast.aio import MessageBus

from voiced.config.sections.desktop import DesktopSettings
from voiced.desktop.hotkeys.chord import Chord, KeyListener
from voiced.desktop.hotkeys.holds import Holds
from voiced.errors import VoicedError
from voiced.request import TurnOptions

UNNAMED_KEY = "as set in the desktop"  # what users read where the desktop does not say
_DEFAULT = ("talk", Chord.parse(DesktopSettings().hotkey))


@dataclass(frozen=True)
class Shortcut:
    name: str  # "talk", "dictate" or "talk-PROFILE"
    description: str
    chord: Chord
    toggle_arguments: tuple[str, ...]  # of the `voiced` command that stands in for the key

    @classmethod
    def of(cls, chord: Chord, options: TurnOptions) -> Self:
        if options.dictate:
            return cls("dictate", "Hold to dictate", chord, ("toggle", "--dictate"))
        if profile := options.profile:
            arguments = ("toggle", f"--profile={profile}")
            return cls(f"talk-{profile}", f"Hold to talk to {profile}", chord, arguments)
        return cls("talk", "Hold to talk", chord, ("toggle",))

    @property
    def id_with_key(self) -> str:
        """Desktops ignore a new key for an id that they know, so a new key gets a new id."""
        return self.name if (self.name, self.chord) == _DEFAULT else f"{self.name}:{self.chord}"

    @property
    def custom_id(self) -> str:
        return "voiced-" + re.sub(r"[\W_]+", "-", self.id_with_key)

    @property
    def custom_title(self) -> str:
        return self.description.replace("Hold to", "voiced:", 1)


class DesktopEnvironment:
    """A desktop of which nothing is known but its GlobalShortcuts portal, such as Hyprland."""

    name = "The desktop"
    has_custom_shortcuts = False

    def __init__(self, connection: MessageBus) -> None:
        self._connection = connection

    def portal_can_bind(self) -> bool:
        return True

    def portal_id(self, shortcut: Shortcut) -> str:
        return shortcut.name

    def holds(self, listener: KeyListener) -> Holds:
        return Holds(listener)

    async def remove_stale(self, shortcuts: list[Shortcut]) -> None:
        """Frees the keys of earlier bindings that are not among these."""

    def binds_on_listing(self) -> bool:
        """Whether a shortcut that ListShortcuts reports works without BindShortcuts."""
        return False

    async def key_in_force(self, shortcut: Shortcut, trigger: str) -> str:
        """The key for users to read, given the portal's description. Raises if it is dead."""
        return trigger or UNNAMED_KEY

    async def check_free(self, shortcut: Shortcut) -> None:
        """Raises if the key is known to belong to something else."""

    async def custom_shortcuts(self) -> dict[str, str]:
        """The keys of voiced's custom shortcuts, which run a command, by `custom_id`."""
        return {}

    async def add_custom_shortcut(self, shortcut: Shortcut) -> None:
        raise VoicedError("voiced cannot set a shortcut on this desktop; see `voiced doctor`.")

    async def remove_custom_shortcuts(self) -> None:
        """Removes voiced's own, and no others."""
