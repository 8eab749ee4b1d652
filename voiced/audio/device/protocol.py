"""What the daemon and a driver process say to each other over their private socket."""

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
    on_server: bool = False


class Job(NamedTuple):
    """A driver's first message. It answers with a `Device`, or with a sentence on why not."""

    direction: Direction
    wanted: str | None
    buffer_s: float  # of the speaker
    batch_s: float  # of the microphone, while milliseconds do not matter
    report_played: bool
    server_only: bool = False  # never grab the hardware from under a server that is restarting


class Wish(NamedTuple):
    open: bool
    closely: bool


class Captured(NamedTuple):
    pcm: bytes  # 16-bit, interleaved
    at: float  # of the last sample
    first: bool  # of a newly opened stream


class Played(NamedTuple):
    pcm: bytes  # 32-bit float, mono
    at: float  # of the first sample


class Adjusted(NamedTuple):
    """The device's volume or socket changed, and with it any echo."""


def pack(message: object) -> bytes:
    body = pickle.dumps(message)
    return len(body).to_bytes(4) + body


def receive(peer: socket.socket) -> Any:
    size = int.from_bytes(peer.recv(4, socket.MSG_WAITALL))
    return pickle.loads(peer.recv(size, socket.MSG_WAITALL) if size else b"")  # EOFError at the end


async def read(peer: asyncio.StreamReader) -> Any:
    size = int.from_bytes(await peer.readexactly(4))
    return pickle.loads(await peer.readexactly(size))
