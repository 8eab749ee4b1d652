"""How to bind the key in the desktop itself, where voiced cannot."""

import shlex

from voiced.desktop import environment
from voiced.desktop.hotkeys.chord import Chord
from voiced.paths import executable

_I3_MODIFIERS = {"ctrl": "Control", "alt": "Mod1", "shift": "Shift", "super": "Mod4"}


def instructions(chord: Chord) -> str:
    """For this desktop, or for all known ones if it is none of them."""
    every = _by_desktop(chord, shlex.quote(str(executable())))
    current = environment.desktop_names()
    return "\n".join([every[name] for name in current if name in every] or every.values())


def _by_desktop(chord: Chord, voiced: str) -> dict[str, str]:
    key = chord.keysym()[0]
    i3 = "+".join((*(_I3_MODIFIERS[name] for name in chord.modifiers), key))
    hyprland = f"{' '.join(chord.modifiers).upper()}, {key}"
    keys = "+".join(name.title() for name in (*chord.modifiers, key))
    return {
        "gnome": (
            "GNOME: in Settings > Keyboard > View and Customize Shortcuts > Custom Shortcuts,\n"
            f"  bind {keys} to: {voiced} toggle"
        ),
        "kde": (
            "KDE: in System Settings > Keyboard > Shortcuts > Add New > Command,\n"
            f"  bind {keys.replace('Super', 'Meta')} to: {voiced} toggle"
        ),
        "sway": (
            "sway: add to ~/.config/sway/config\n"
            f"  bindsym --no-repeat {i3} exec {voiced} press\n"
            f"  bindsym --release {i3} exec {voiced} release"
        ),
        "hyprland": (
            "Hyprland: add to ~/.config/hypr/hyprland.conf\n"
            f"  bind = {hyprland}, exec, {voiced} press\n"
            f"  bindr = {hyprland}, exec, {voiced} release"
        ),
        "i3": (
            "i3: add to ~/.config/i3/config\n"
            f"  bindsym {i3} exec --no-startup-id {voiced} press\n"
            f"  bindsym --release {i3} exec --no-startup-id {voiced} release"
        ),
    }
