"""The messages between a driver process and its parent, pickled over a private socket."""

import asyncio
import pickle
import socket
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Direction = Literal["input", "output"]
NOUNS: dict[Direction, str] = {"input": "microphone", "output": "speaker"}


@dataclass(frozen=True)
class Device:
    direction: Direction
    name: str
    description: str
    rate: int
    channels: int
    default: bool
    bluetooth: bool = False
    on_server: bool = False  # PulseAudio's or PipeWire's, as opposed to ALSA's own


class DriverConfig(NamedTuple):
    """The first message to a driver, which answers with a `Device` or a `DeviceFault`."""

    direction: Direction
    wanted: str | None  # part of a device's name; None for the default
    buffer_s: float  # of the speaker
    batch_s: float  # of the microphone, while low latency is off
    report_played: bool  # send `PlayedAudio`, for echo cancelling
    server_only: bool = False  # never grab the hardware from under a server that is restarting


class DeviceFault(NamedTuple):
    """Why a driver has no device, as a sentence for the user."""

    message: str


class StreamMode(NamedTuple):
    """How a driver is to run its stream. A speaker opens by itself when it has sound."""

    open: bool
    low_latency: bool


class CapturedAudio(NamedTuple):
    pcm: bytes  # 16-bit, interleaved
    at: float  # of the last sample
    first: bool  # of a newly opened stream


class PlayedAudio(NamedTuple):
    pcm: bytes  # 32-bit float, mono
    at: float  # of the first sample


class DeviceAdjusted(NamedTuple):
    """The device's volume or port changed, and with it any echo."""


def pack(message: object) -> bytes:
    body = pickle.dumps(message)
    return len(body).to_bytes(4) + body


def receive(peer: socket.socket) -> Any:
    size = int.from_bytes(peer.recv(4, socket.MSG_WAITALL))
    return pickle.loads(peer.recv(size, socket.MSG_WAITALL) if size else b"")  # EOFError at the end


async def read(peer: asyncio.StreamReader) -> Any:
    size = int.from_bytes(await peer.readexactly(4))
    return pickle.loads(await peer.readexactly(size))
