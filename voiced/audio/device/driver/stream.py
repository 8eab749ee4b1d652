"""Inside a driver: opening PortAudio streams, and talking to the daemon."""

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


def within(seconds: int) -> None:
    """The kernel ends this process, even hung in C, unless this is called again. 0: never."""
    signal.alarm(seconds)


class Port:
    def __init__(self, device: Device, daemon: socket.socket) -> None:
        self.device, self._daemon = device, daemon
        self._sending = threading.Lock()

    def send(self, message: object) -> None:
        with self._sending:
            self._daemon.sendall(protocol.pack(message))

    def receive(self, timeout: float | None) -> Any:
        """The daemon's next message, or None."""
        ready = select.select([self._daemon], [], [], timeout)[0]
        return protocol.receive(self._daemon) if ready else None

    def open(self, period_s: float, buffer_s: float, **options: object) -> Any:
        """A started stream that moves `period_s` of sound at a time."""
        within(OPENING_S)
        sd, device = discovery.portaudio(), self.device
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
