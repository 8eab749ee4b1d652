"""Opens PortAudio streams, and talks to the parent process."""

import ctypes
import os
import select
import signal
import socket
import threading
from typing import Any

from voiced.audio.device import discovery, protocol
from voiced.audio.device.protocol import NOUNS, Device
from voiced.errors import VoicedError

OPENING_S = 6  # a Bluetooth headset changes profile first
STALLED_S = 2


def set_watchdog(seconds: int) -> None:
    """Have the kernel end this process, even if hung in C, unless called again in time.

    0 turns the watchdog off.
    """
    signal.alarm(seconds)


class DriverContext:
    """A driver's device, and its socket to the parent."""

    def __init__(self, device: Device, parent: socket.socket) -> None:
        self.device = device
        self._parent = parent
        self._sending = threading.Lock()

    def send(self, message: object) -> None:
        with self._sending:
            self._parent.sendall(protocol.pack(message))

    def receive(self, timeout: float | None) -> Any:
        """The parent's next message, or None after `timeout`."""
        ready = select.select([self._parent], [], [], timeout)[0]
        return protocol.receive(self._parent) if ready else None

    def open_stream(self, period_s: float, buffer_s: float, **options: object) -> Any:
        """A started stream that moves `period_s` of sound at a time."""
        set_watchdog(OPENING_S)
        sd = discovery.portaudio()
        device = self.device
        periods = max(2, round(buffer_s / period_s))
        # PortAudio would otherwise cut any buffer in four. sounddevice does not wrap this call.
        ctypes.CDLL(sd._libname).PaAlsa_SetNumPeriods(periods)
        kind = sd.RawInputStream if device.direction == "input" else sd.OutputStream
        try:
            stream = kind(
                device=self._portaudio_index(sd),
                samplerate=device.rate,
                channels=device.channels,
                blocksize=round(period_s * device.rate),
                latency=(periods - 1) * period_s,
                **options,
            )
            stream.start()
        except sd.PortAudioError as error:
            raise VoicedError(
                f"The {NOUNS[device.direction]} {device.description} would not open "
                f"({error.args[0]}); close what is using it, or see `voiced devices` for another."
            ) from None
        return stream

    def _portaudio_index(self, sd: Any) -> int:
        device = self.device
        names = [device.name]
        if device.on_server:  # reached through one of ALSA's plug-ins, which read these variables
            names = ["pulse", "pipewire"]
            os.environ[discovery.SERVER_VARIABLES[device.direction]] = device.name
            os.environ["PIPEWIRE_NODE"] = device.name
            os.environ["PULSE_PROP_OVERRIDE"] = "application.name=voiced"
        indexes = {found["name"]: int(found["index"]) for found in sd.query_devices()}
        for name in names:
            if name in indexes:
                return indexes[name]
        raise VoicedError(
            "PortAudio cannot reach the sound server; install libasound2-plugins or pipewire-alsa."
        )
