"""The signals of a held key as GNOME 48 and KDE 6.3 were seen to send them, on a virtual clock."""

import asyncio
from types import SimpleNamespace

import pytest

from voiced.desktop.hotkeys import holds
from voiced.desktop.hotkeys.chord import Chord
from voiced.desktop.hotkeys.holds import GnomeHolds, KdeHolds, KeyRepeat

pytestmark = pytest.mark.looptime

KEY = Chord.parse("ctrl+alt+space")
USUAL = KeyRepeat(delay=0.5, interval=0.03)


class Keyboard:
    """Sends a desktop's signals, and records what comes of them as (event, time) pairs."""

    def __init__(self, monkeypatch):
        loop = asyncio.get_running_loop()
        began = loop.time()
        self.now = lambda: loop.time() - began
        monkeypatch.setattr(holds, "time", SimpleNamespace(monotonic=self.now))
        self.events = []
        self.stalled_until = 0.0

    def on_gnome(self, repeat=USUAL):
        async def key_repeat():
            return repeat

        async def flush():
            await asyncio.sleep(self.stalled_until - self.now())

        self.holds = GnomeHolds(self, key_repeat, flush)

    async def activate(self, *times, key=KEY):
        for at in times:
            await asyncio.sleep(at - self.now())
            self.holds.activated(key, round(at * 1000))

    async def deactivate(self, at):
        await asyncio.sleep(at - self.now())
        self.holds.deactivated(KEY)

    async def outcome(self, by=10):
        await asyncio.sleep(by - self.now())
        return self.events

    def moved(self, chord, down, at=None):
        self.events.append(("press" if down else "release", round(at or self.now(), 2)))

    def maybe_released(self, chord, at):
        self.events.append(("unsure", round(at, 2)))


@pytest.fixture
async def keyboard(monkeypatch):
    return Keyboard(monkeypatch)


def repeats(first, last, interval=0.03):
    return [first + number * interval for number in range(round((last - first) / interval) + 1)]


async def test_on_gnome_a_hold_is_one_press_and_one_release(keyboard):
    keyboard.on_gnome()
    await keyboard.activate(0, *repeats(0.5, 2))
    await keyboard.deactivate(2.01)
    assert await keyboard.outcome() == [("press", 0), ("release", 2.01)]


async def test_repeats_that_stop_are_reported_soon_and_a_late_release_still_counts(keyboard):
    keyboard.on_gnome()
    await keyboard.activate(0, *repeats(0.5, 2))
    assert await keyboard.outcome(by=2.2) == [("press", 0), ("unsure", 2)]
    await keyboard.deactivate(4)
    await keyboard.activate(5)
    assert keyboard.events[2:] == [("release", 4), ("press", 5)]


async def test_a_press_that_never_repeats_is_a_tap_even_if_another_follows_quickly(keyboard):
    keyboard.on_gnome()
    await keyboard.activate(0, 0.3)
    assert await keyboard.outcome() == [
        ("press", 0),
        ("unsure", 0),
        ("press", 0.3),
        ("unsure", 0.3),
    ]


async def test_slow_repeats_do_not_end_a_hold(keyboard):
    keyboard.on_gnome(KeyRepeat(delay=1.5, interval=0.5))
    await keyboard.activate(0, *repeats(1.5, 4, 0.5))
    assert await keyboard.outcome() == [("press", 0), ("unsure", 4)]


async def test_with_repeats_off_silence_means_nothing(keyboard):
    keyboard.on_gnome(repeat=None)
    await keyboard.activate(0, 3)
    assert await keyboard.outcome() == [("press", 0), ("press", 3)]


async def test_a_lone_key_that_never_repeats_stays_held(keyboard):
    keyboard.on_gnome()
    await keyboard.activate(0, key=Chord.parse("scroll_lock"))
    assert await keyboard.outcome() == [("press", 0)]


async def test_a_stalled_desktop_does_not_end_a_hold(keyboard):
    keyboard.on_gnome()
    await keyboard.activate(0, *repeats(0.5, 1.1))
    keyboard.stalled_until = 2
    await keyboard.activate(*repeats(2, 2.9))
    await keyboard.deactivate(2.91)
    assert await keyboard.outcome() == [("press", 0), ("release", 2.91)]


async def test_on_kde_shift_coming_up_does_not_end_a_hold(keyboard):
    keyboard.holds = KdeHolds(keyboard)
    await keyboard.activate(0, *repeats(0.6, 1.4, 0.04))
    await keyboard.deactivate(1.41)
    await keyboard.activate(*repeats(1.44, 2, 0.04))
    await keyboard.deactivate(2.02)
    assert await keyboard.outcome(by=2.1) == [("press", 0), ("release", 2.02)]


async def test_on_kde_a_tap_is_released_at_once(keyboard):
    keyboard.holds = KdeHolds(keyboard)
    await keyboard.activate(0)
    await keyboard.deactivate(0.1)
    assert keyboard.events == [("press", 0), ("release", 0.1)]
