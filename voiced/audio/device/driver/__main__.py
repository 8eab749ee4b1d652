"""A small process that does nothing but drive one device.

PortAudio sees new devices only with every stream closed, and may hang or abort when one goes away.
Here that costs only this process, and no model's thread can keep it waiting for the GIL.
"""

import os
import select
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from voiced.audio.device import discovery, protocol
from voiced.audio.device.driver.capture import Capture
from voiced.audio.device.driver.output import Output
from voiced.audio.device.driver.stream import Port, within
from voiced.audio.device.protocol import Adjusted, Device, Job
from voiced.errors import VoicedError

_LOOK_AGAIN_S = 0.5


def main() -> None:
    daemon = socket.socket(fileno=sys.stdin.fileno())
    job: Job = protocol.receive(daemon)
    with suppress(PermissionError):  # as sound servers do, where the system lets them
        os.setpriority(os.PRIO_PROCESS, 0, -11)
    device = _wait_for_device(job, daemon)
    port = Port(device, daemon)
    port.send(device)
    if "pulsectl" in sys.modules:  # else there is no libpulse, and will be no server
        threading.Thread(target=_watch, args=(job, port), daemon=True).start()
    try:
        (Capture if job.direction == "input" else Output)(port, job).run()
    except VoicedError as error:
        port.send(str(error))


def _wait_for_device(job: Job, daemon: socket.socket) -> Device:
    while True:
        within(5)
        try:
            return _find(job)
        except VoicedError as error:
            daemon.sendall(protocol.pack(str(error)))
        if select.select([daemon], [], [], _LOOK_AGAIN_S)[0]:
            raise EOFError


def _find(job: Job) -> Device:
    with discovery.sound_server() as server:
        if job.server_only and not server:
            raise VoicedError("The sound server has stopped; start PipeWire or PulseAudio again.")
        if "sounddevice" in sys.modules:  # its list of devices is made once
            discovery.portaudio()._terminate()
            discovery.portaudio()._initialize()
        discovery.portaudio()
        return discovery.choose(
            job.direction, discovery.available(job.direction, server), job.wanted
        )


def _watch(job: Job, port: Port) -> None:
    """End the process once a server comes or goes, or would give us another device."""
    try:
        while not port.device.on_server:
            time.sleep(3 * _LOOK_AGAIN_S)
            with discovery.sound_server() as server:
                if server:
                    return
        with discovery.sound_server() as server:
            if server:
                _follow(server, job, port)
    finally:
        os._exit(0)


def _follow(server: Any, job: Job, port: Port) -> None:
    server.event_mask_set("server", "source" if job.direction == "input" else "sink")
    changed = threading.Event()

    def on_event(_: object) -> None:
        changed.set()
        server.event_listen_stop()

    server.event_callback_set(on_event)
    look_up = server.get_source_by_name if job.direction == "input" else server.get_sink_by_name
    known = None
    while True:
        changed.clear()
        chosen = discovery.choose(
            job.direction, discovery.available(job.direction, server), job.wanted
        )
        if chosen.name != port.device.name:
            return
        info = look_up(chosen.name)
        setting = info.volume.values, info.mute, info.port_active and info.port_active.name
        if known not in (None, setting):
            port.send(Adjusted())
        known = setting
        if not changed.is_set():
            server.event_listen()


if __name__ == "__main__":
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    with suppress(EOFError, ConnectionError):
        main()
    os._exit(0)  # closing a stream can hang
