"""The doctor's checks of the service."""

import asyncio
from collections.abc import AsyncIterator

from voiced.desktop import entry
from voiced.errors import VoicedError
from voiced.findings import Finding
from voiced.service import unit


async def checks() -> AsyncIterator[Finding]:
    yield await asyncio.to_thread(_service)


def _service() -> Finding:
    install = "Run `voiced service install`."
    if not unit.unit_file().exists():
        return Finding(
            "service", True, "not installed; `voiced service install` starts it at login"
        )
    try:
        shown = unit.systemctl("show", "--property=SubState,UnitFileState", unit.UNIT)
    except VoicedError as error:
        return Finding("service", False, str(error), install)
    properties = dict(line.split("=", 1) for line in shown.splitlines())
    detail = f"{properties['UnitFileState']}, {properties['SubState']}"
    if properties["UnitFileState"] != "enabled":
        return Finding("service", False, detail, install)
    if not entry.file().exists():
        return Finding("service", False, "the desktop entry is missing", install)
    if properties["SubState"] == "start-pre":
        return Finding("service", True, "enabled, and waiting for another `voiced run` to end")
    if properties["SubState"].startswith(("failed", "dead", "auto-restart")):
        remedy = "See why in `journalctl --user -u voiced`, then `systemctl --user restart voiced`."
        return Finding("service", False, detail, remedy)
    return Finding("service", True, detail)
