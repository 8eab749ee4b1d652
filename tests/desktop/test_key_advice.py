import pytest

from voiced.desktop.key_advice import key_advice


@pytest.mark.parametrize(
    ("hotkey", "advice"),
    [
        ("Ctrl+Alt+Space (portal)", "Hold Ctrl+Alt+Space and talk."),
        ("as set in the desktop (portal)", "Hold your voiced shortcut and talk."),
        ("Ctrl+Alt+Space (GNOME shortcut, tap to start and end)", "Tap Ctrl+Alt+Space and talk."),
        ("none: There is no graphical session.", ""),
        ("none", ""),
        ("", ""),
    ],
)
def test_it_names_a_key_only_if_that_works(hotkey, advice):
    assert key_advice(hotkey) == advice
