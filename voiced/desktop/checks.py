"""The doctor's checks of the daemon and its hotkey."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from typing import Any

from voiced.config.sections.desktop import DesktopSettings
from voiced.control import client
from voiced.desktop import hotkeys
from voiced.desktop.hotkeys import bindings, portal
from voiced.desktop.hotkeys.chord import NONE, Chord, Chords
from voiced.errors import UsageError, VoicedError
from voiced.findings import Finding
from voiced.request import TurnOptions

PROBE_TIMEOUT = 10.0


async def checks(
    settings: DesktopSettings, extra: Mapping[str, TurnOptions] = {}
) -> AsyncIterator[Finding]:
    status = {}
    try:
        status = await asyncio.to_thread(client.request, "status")
        yield Finding("daemon", True, status["state"])
    except client.NoDaemonError:
        yield Finding("daemon", True, "not running")
    except VoicedError as error:
        yield Finding("daemon", False, str(error), "Restart it: `systemctl --user restart voiced`.")
    yield await _hotkey(settings, hotkeys.all_chords(settings, extra), status.get("hotkey"))


async def _hotkey(settings: DesktopSettings, chords: Chords, in_daemon: str | None) -> Finding:
    if in_daemon == NONE or not (chords or in_daemon):
        return Finding("hotkey", True, "turned off")
    try:
        # A running daemon holds the key, so a probe would find it taken.
        description = in_daemon or await _probe(settings, chords)
    except VoicedError as error:
        description = f"{NONE}: {error}"
    _, _, fault = description.partition(f"{NONE}: ")
    if not fault:
        return Finding("hotkey", True, description)
    finding = Finding.fault("hotkey", fault)
    if finding.remedy:
        return finding
    remedy = 'Correct desktop.hotkey, or set it to "none".'
    with suppress(UsageError):
        remedy = (
            'Bind the key in your desktop instead, and set desktop.hotkey to "none".\n'
            + bindings.instructions(Chord.parse(settings.hotkey))
        )
    return Finding("hotkey", False, fault, remedy)


async def _probe(settings: DesktopSettings, chords: Chords) -> str:
    if hotkeys.backend(settings) == "portal":
        return await portal.probe(chords)
    probe = _Probe()
    hearing = asyncio.create_task(hotkeys.hear(settings, chords, probe))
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

    def moved(self, chord: Chord, down: bool, at: float | None = None) -> None:
        """A probe starts no turn."""

    def maybe_released(self, chord: Chord, at: float) -> None:
        """Nor does it end one."""
