"""Types what the user dictates into the focused window."""

import asyncio
import time
from typing import Self

from voiced import atomic, paths
from voiced.desktop import clipboard, environment, programs
from voiced.desktop.dictation import formatting, x11
from voiced.desktop.dictation.wayland import WaylandTyping
from voiced.errors import VoicedError, explained
from voiced.events import Bus, Failure

CONTINUES_FOR = 600.0  # seconds; after that, the cursor is taken to be somewhere else
SHUTDOWN_TIMEOUT = 3.0


class Dictation:
    """Types dictations in order. One that cannot be typed is kept, and the user is told where."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._wayland = WaylandTyping()
        self._one_at_a_time = asyncio.Lock()
        self._pending: set[asyncio.Task[None]] = set()
        self._last_typed = ""
        self._last_typed_at = 0.0
        self._copied = ""  # what went to the clipboard while further dictations were waiting

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._pending:
            await asyncio.wait(self._pending, timeout=SHUTDOWN_TIMEOUT)
        for task in self._pending:
            task.cancel()
        await asyncio.gather(*self._pending, return_exceptions=True)
        self._wayland.close()

    async def type(self, text: str, language: str | None) -> None:
        """Never raises, and goes on to its end even if the caller is cancelled."""
        if written := formatting.written(text, language):
            if not self._pending:
                self._copied = ""
            task = asyncio.create_task(self._deliver(written))
            self._pending.add(task)
            task.add_done_callback(self._pending.discard)
            await asyncio.wait([task])

    async def _deliver(self, text: str) -> None:
        try:
            async with self._one_at_a_time:
                try:
                    await self._type(text)
                except Exception as error:
                    self._last_typed = ""
                    self._report(await self._copy_or_save(text), str(explained(error)))
        except asyncio.CancelledError:
            self._report(_save(text), "voiced stopped first.")
            raise

    async def _type(self, text: str) -> None:
        await environment.adopt_current()
        recent = _now() - self._last_typed_at < CONTINUES_FOR
        spaced = formatting.separator(self._last_typed if recent else "", text) + text
        if programs.on_wayland():
            await self._wayland.type_text(spaced)
        else:
            await x11.type_text(spaced)
        self._last_typed = text
        self._last_typed_at = _now()

    async def _copy_or_save(self, text: str) -> str:
        """Says where the text is."""
        joined = self._copied + formatting.separator(self._copied, text) + text
        try:
            if programs.on_wayland():
                await self._wayland.copy(joined)
            else:
                await clipboard.copy(joined)
        except VoicedError, OSError:
            return _save(text)
        self._copied = joined
        return "is on the clipboard"

    def _report(self, whereabouts: str, cause: str) -> None:
        self._bus.publish(Failure(f"The dictation was not typed, and {whereabouts}. {cause}"))


def _save(text: str) -> str:
    """Says where the text is. The text itself is shown only if it would be lost otherwise."""
    file = paths.state_dir() / "dictation.txt"
    try:
        earlier = file.read_bytes() if file.exists() else b""
        atomic.write(file, earlier + f"{text}\n".encode())
    except OSError:
        return f"could not be saved: “{text}”"
    return f"is at the end of {file}"


def _now() -> float:
    """Unlike the monotonic clock, this one goes on in a suspend."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)
