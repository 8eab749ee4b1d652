"""Lists and chooses devices: the sound server's if one runs, else ALSA's own."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from voiced.audio.device.protocol import NOUNS, Device, Direction
from voiced.errors import VoicedError

SERVER_RATE = 48_000  # what sound servers mix at
SERVER_VARIABLES: dict[Direction, str] = {"input": "PULSE_SOURCE", "output": "PULSE_SINK"}
# Read once, since a driver goes on to set them.
_SESSION_DEFAULTS = {direction: os.getenv(name) for direction, name in SERVER_VARIABLES.items()}


def portaudio() -> Any:
    """The sounddevice module, whose import starts PortAudio."""
    try:
        import sounddevice
    except OSError:
        raise VoicedError(
            "PortAudio is not installed; install libportaudio2 (portaudio on Fedora and Arch)."
        ) from None
    return sounddevice


@contextmanager
def sound_server() -> Iterator[Any]:
    """A connection to PulseAudio or PipeWire, or None."""
    with ExitStack() as stack:
        server = None
        try:
            import pulsectl

            server = stack.enter_context(pulsectl.Pulse("voiced", connect=False))
            server.connect()  # given a timeout, it always takes that long
        except OSError:  # libpulse is not installed
            server = None
        except pulsectl.PulseError:
            server = None
        yield server


def available(direction: Direction, server: Any) -> list[Device]:
    return _on_server(direction, server) if server else _on_alsa(direction)


def _on_server(direction: Direction, server: Any) -> list[Device]:
    info = server.server_info()
    if direction == "input":
        found = server.source_list()
        default = info.default_source_name
    else:
        found = server.sink_list()
        default = info.default_sink_name
    default = _SESSION_DEFAULTS[direction] or default
    return [
        Device(
            direction,
            device.name,
            device.description,
            SERVER_RATE,
            min(device.channel_count, 2),
            default=device.name == default,
            bluetooth=device.proplist.get("device.bus") == "bluetooth"
            or device.name.startswith("bluez"),
            on_server=True,
        )
        for device in found
        if not device.name.startswith("auto_null")  # a server's stand-in when it has no device
    ]


def _on_alsa(direction: Direction) -> list[Device]:
    sd = portaudio()
    return [
        Device(
            direction,
            device["name"],
            device["name"],
            round(device["default_samplerate"]),
            min(device[f"max_{direction}_channels"], 2),  # plug-ins claim dozens
            default=device["index"] == sd.default.device[direction],
            bluetooth="bluealsa" in device["name"],
        )
        for device in sd.query_devices()
        if device[f"max_{direction}_channels"]
    ]


def is_monitor(device: Device) -> bool:
    """Whether it records what an output plays."""
    return device.name.endswith(".monitor")


def choose(direction: Direction, devices: list[Device], wanted: str | None) -> Device:
    """The default, or the best match: a whole name, then part of a name or a description."""
    noun = NOUNS[direction]
    if wanted is None:
        # A server with no microphone falls back on a monitor, where we would hear the music.
        for device in devices:
            if device.default and not is_monitor(device):
                return device
        raise VoicedError(
            f"No {noun} was found; plug one in, start the sound server, "
            f"or set audio.{direction} to a name from `voiced devices`."
        )
    part = wanted.casefold()
    matches = [d for d in devices if part in d.name.casefold() or part in d.description.casefold()]
    if not matches:
        raise VoicedError(
            f"No {noun} is named {wanted!r}; plug it in, "
            f"or set audio.{direction} to a name from `voiced devices`."
        )
    return min(matches, key=lambda d: (d.name != wanted, is_monitor(d), not d.default))
