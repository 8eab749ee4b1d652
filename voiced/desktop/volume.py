"""The volume of the default output, on PulseAudio or PipeWire."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import psutil

from voiced.audio.device.discovery import sound_server
from voiced.skills.desktop.interface import Volume

TIMEOUT_S = 3.0

# pulsectl blocks. One thread keeps the calls in order, so an undo never overtakes its change.
_thread = ThreadPoolExecutor(1, "volume")


def read() -> Awaitable[Volume | None]:
    return _on_server(_read)


def write(wanted: Volume) -> Awaitable[Volume | None]:
    return _on_server(partial(_write, wanted))


def others_are_playing() -> Awaitable[bool | None]:
    """This also finds programs that have no MPRIS, such as games."""
    return _on_server(_others_are_playing)


def _on_server[T](job: Callable[[Any, Any], T]) -> Awaitable[T | None]:
    """`job` gets the server and its default sink. None if there is none, or no answer in time."""
    deadline = time.monotonic() + TIMEOUT_S

    def run() -> T | None:
        with sound_server() as server:
            if not server:
                return None
            import pulsectl

            try:
                sink = server.sink_default_get()
                # A server that wakes late must not do what was reported as failed.
                return job(server, sink) if time.monotonic() < deadline else None
            except pulsectl.PulseError:
                return None

    async def in_time(result: Awaitable[T | None]) -> T | None:
        try:
            return await asyncio.wait_for(result, TIMEOUT_S)
        except TimeoutError:
            return None

    return asyncio.create_task(in_time(asyncio.wrap_future(_thread.submit(run))))


def _read(_: Any, sink: Any) -> Volume:
    """The loudest channel counts, as in the desktops' own controls."""
    return Volume(round(100 * max(sink.volume.values)), bool(sink.mute))


def _write(wanted: Volume, server: Any, sink: Any) -> Volume:
    if wanted.percent != _read(server, sink).percent:
        loudest = max(sink.volume.values)
        balance = [value / loudest if loudest else 1 for value in sink.volume.values]
        sink.volume.values = [share * wanted.percent / 100 for share in balance]
        server.volume_set(sink, sink.volume)
    server.mute(sink, wanted.muted)
    return _read(server, server.sink_info(sink.index))


def _others_are_playing(server: Any, _: Any) -> bool:
    this = psutil.Process()
    ours = {str(process.pid) for process in (this, *this.children())}
    return any(
        not (stream.corked or stream.mute)
        # One with no process is the server's own, such as a loopback.
        and stream.proplist.get("application.process.id") not in {None, *ours}
        and "node.link-group" not in stream.proplist  # the same on PipeWire
        # These keep a stream open while they are silent.
        and not stream.proplist.get("application.name", "").startswith(
            ("voiced", "speech-dispatcher")
        )
        for stream in server.sink_input_list()
    )
