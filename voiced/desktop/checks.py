"""The doctor's checks of the daemon and its hotkey."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from voiced.config.sections.desktop import DesktopSettings
from voiced.control import client
from voiced.desktop import hotkeys
from voiced.desktop.hotkeys import bindings, portal
from voiced.desktop.hotkeys.chord import Chord
from voiced.errors import UsageError, VoicedError
from voiced.findings import Finding
from voiced.request import PLAIN

PROBE_TIMEOUT = 10.0


async def checks(settings: DesktopSettings) -> AsyncIterator[Finding]:
    status = {}
    try:
        status = await asyncio.to_thread(client.request, "status")
        yield Finding("daemon", True, status["state"])
    except client.NoDaemonError:
        yield Finding("daemon", True, "not running")
    except VoicedError as error:
        yield Finding("daemon", False, str(error), "Restart it: `systemctl --user restart voiced`.")
    yield await _hotkey(settings, status.get("hotkey"))


async def _hotkey(settings: DesktopSettings, in_daemon: str | None) -> Finding:
    if hotkeys.is_off(settings) and in_daemon in (None, "", hotkeys.NONE):
        return Finding("hotkey", True, "turned off")
    try:
        # A running daemon holds the key, so a probe would find it taken.
        description = in_daemon or await _probe(settings)
    except VoicedError as error:
        description = f"{hotkeys.NONE}: {error}"
    if not description.startswith(hotkeys.NONE):
        return Finding("hotkey", True, description)
    remedy = 'Correct desktop.hotkey, or set it to "none".'
    with suppress(UsageError):
        remedy = (
            'Bind the key in your desktop instead, and set desktop.hotkey to "none".\n'
            + bindings.instructions(Chord.parse(settings.hotkey))
        )
    return Finding("hotkey", False, description.removeprefix(f"{hotkeys.NONE}: "), remedy)


async def _probe(settings: DesktopSettings) -> str:
    if hotkeys.way(settings) == "portal":
        Chord.parse(settings.hotkey).keysym()
        await portal.probe()
        return f"{settings.hotkey} (portal)"
    probe = _Probe()
    hearing = asyncio.create_task(
        hotkeys.hear(settings, {Chord.parse(settings.hotkey): PLAIN}, probe)
    )
    outcomes: list[asyncio.Future[Any]] = [hearing, probe.description]
    done, _ = await asyncio.wait(outcomes, timeout=PROBE_TIMEOUT, return_when="FIRST_COMPLETED")
    hearing.cancel()
    if not done:
        raise VoicedError("The display does not answer.")
    return str(done.pop().result())


class _Probe:
    def __init__(self) -> None:
        self.description: asyncio.Future[str] = asyncio.get_running_loop().create_future()

    def ready(self, description: str) -> None:
        self.description.set_result(description)

    def moved(self, chord: Chord, down: bool) -> None:
        """A probe starts no turn."""
