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
from voiced.audio.device.driver.capture import CaptureLoop
from voiced.audio.device.driver.output import OutputLoop
from voiced.audio.device.driver.stream import DriverContext, set_watchdog
from voiced.audio.device.protocol import Device, DeviceAdjusted, DeviceFault, DriverConfig
from voiced.errors import VoicedError

_POLL_S = 0.5


def main() -> None:
    parent = socket.socket(fileno=sys.stdin.fileno())
    config: DriverConfig = protocol.receive(parent)
    with suppress(PermissionError):  # as sound servers do, where the system lets them
        os.setpriority(os.PRIO_PROCESS, 0, -11)
    device = _wait_for_device(config, parent)
    context = DriverContext(device, parent)
    context.send(device)
    if "pulsectl" in sys.modules:  # else there is no libpulse, and will be no server
        threading.Thread(target=_exit_on_device_change, args=(config, context), daemon=True).start()
    loop_class = CaptureLoop if config.direction == "input" else OutputLoop
    try:
        loop_class(context, config).run()
    except VoicedError as error:
        context.send(DeviceFault(str(error)))


def _wait_for_device(config: DriverConfig, parent: socket.socket) -> Device:
    while True:
        set_watchdog(5)
        try:
            return _find_device(config)
        except VoicedError as error:
            parent.sendall(protocol.pack(DeviceFault(str(error))))
        if select.select([parent], [], [], _POLL_S)[0]:
            raise EOFError  # the parent sends nothing before there is a device, so it has gone


def _find_device(config: DriverConfig) -> Device:
    with discovery.sound_server() as server:
        if config.server_only and not server:
            raise VoicedError("The sound server has stopped; start PipeWire or PulseAudio again.")
        if "sounddevice" in sys.modules:  # its list of devices is made once
            discovery.portaudio()._terminate()
            discovery.portaudio()._initialize()
        discovery.portaudio()
        return discovery.choose(
            config.direction, discovery.available(config.direction, server), config.wanted
        )


def _exit_on_device_change(config: DriverConfig, context: DriverContext) -> None:
    """End the process once a server comes or goes, or would give us another device."""
    try:
        while not context.device.on_server:
            time.sleep(3 * _POLL_S)
            with discovery.sound_server() as server:
                if server:
                    return
        with discovery.sound_server() as server:
            if server:
                _wait_for_change(server, config, context)
    finally:
        os._exit(0)


def _wait_for_change(server: Any, config: DriverConfig, context: DriverContext) -> None:
    """Return once another device would be chosen. Until then, report this one's adjustments."""
    server.event_mask_set("server", "source" if config.direction == "input" else "sink")
    changed = threading.Event()

    def on_event(_: object) -> None:
        changed.set()
        server.event_listen_stop()

    server.event_callback_set(on_event)
    look_up = server.get_source_by_name if config.direction == "input" else server.get_sink_by_name
    known = None
    while True:
        changed.clear()
        chosen = discovery.choose(
            config.direction, discovery.available(config.direction, server), config.wanted
        )
        if chosen.name != context.device.name:
            return
        info = look_up(chosen.name)
        setting = info.volume.values, info.mute, info.port_active and info.port_active.name
        if known not in (None, setting):
            context.send(DeviceAdjusted())
        known = setting
        if not changed.is_set():
            server.event_listen()


if __name__ == "__main__":
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    with suppress(EOFError, ConnectionError):
        main()
    os._exit(0)  # closing a stream can hang
