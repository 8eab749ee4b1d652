"""A key with its modifiers, and what the hotkey back ends have in common."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol, Self

from Xlib import XK

from voiced.errors import UsageError, VoicedError
from voiced.request import TurnOptions

NONE = "none"  # as a setting, no key; in a description, "none: why" is a key that does not work


class KeyListener(Protocol):
    """Times are on the monotonic clock."""

    def ready(self, description: str) -> None: ...

    def moved(self, chord: Chord, down: bool, at: float | None = None) -> None:
        """The key went down or came up, by default just now."""

    def maybe_released(self, chord: Chord, at: float) -> None:
        """The key may have come up at `at`, and if so the desktop will not report it."""


@dataclass(frozen=True)
class Chord:
    modifiers: tuple[str, ...]
    key: str

    @classmethod
    def parse(cls, text: str) -> Self:
        *modifiers, key = text.lower().split("+")
        return cls(tuple(dict.fromkeys(modifiers)), key)

    def __str__(self) -> str:
        return "+".join((*self.modifiers, self.key))

    @property
    def title(self) -> str:
        """As desktops show it: "Ctrl+Alt+Space"."""
        return str(self).title()

    def is_same(self, other: Chord) -> bool:
        return self.key == other.key and set(self.modifiers) == set(other.modifiers)

    def keysym(self) -> tuple[str, int]:
        """The key's name as XKB spells it, and its number."""
        XK.load_keysym_group("xf86")
        # In sorted order "a" follows "A" and so wins, as it should: shift is a modifier.
        names = sorted(name for name in vars(XK) if name.startswith("XK_"))
        spelt = {name[3:].replace("XF86_", "XF86"): getattr(XK, name) for name in names}
        known = {name.lower(): (name, number) for name, number in spelt.items()}
        if self.key not in known:
            raise UsageError(
                f"No key is called {self.key!r}; set the hotkey to a name that `xev` or `wev` "
                "shows, such as F9 or Pause."
            )
        return known[self.key]


Chords = Mapping[Chord, TurnOptions]


def listed(chords: Chords) -> str:
    return ", ".join(map(str, chords))


class KeyTakenError(VoicedError):
    """Another program has the chord, and may yet let go of it."""
