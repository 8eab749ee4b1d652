"""Wayland's wire format, on the event loop.

The Python bindings lack the wlroots data control protocol, which KDE 6.3 and sway need.
"""

import asyncio
import os
import socket
import struct
from collections import deque
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_runtime_path

from voiced.errors import VoicedError

TIMEOUT = 3.0

_DISPLAY = 1
_SYNC, _GET_REGISTRY, _BIND = 0, 1, 0  # requests
_ERROR, _DELETE_ID, _GLOBAL = 0, 1, 0  # events
_HEADER = struct.Struct("IHH")  # object, opcode, size
_MAX_DESCRIPTORS = 28  # in one read, as in libwayland


class EventArguments:
    """Reads one event's arguments, in order."""

    def __init__(self, data: bytes, descriptors: deque[int]) -> None:
        self._data = data
        self._descriptors = descriptors

    def number(self) -> int:
        (number,) = struct.unpack_from("I", self._data)
        self._data = self._data[4:]
        return int(number)

    def string(self) -> str:
        size = self.number()
        text = self._data[:size].rstrip(b"\0").decode(errors="replace")
        self._data = self._data[size + -size % 4 :]
        return text

    def descriptor(self) -> int:
        """The caller closes it."""
        return self._descriptors.popleft()


EventHandler = Callable[[int, EventArguments], None]


class Compositor:
    """A connection to the compositor. Objects are known by their ids."""

    def __init__(self) -> None:
        self.closed = False
        self._unread = b""
        self._descriptors: deque[int] = deque()
        self._news = asyncio.Event()
        self._globals: dict[str, int] = {}
        self._handlers: dict[int, EventHandler] = {_DISPLAY: self._on_display}
        self._last_id = _DISPLAY
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(TIMEOUT)
        try:
            self._socket.connect(str(Path(user_runtime_path(), os.environ["WAYLAND_DISPLAY"])))
        except OSError:
            self._socket.close()
            raise VoicedError("The compositor cannot be reached; check WAYLAND_DISPLAY.") from None
        asyncio.get_running_loop().add_reader(self._socket, self._receive)
        self._registry = self.create(_DISPLAY, _GET_REGISTRY, handler=self._on_registry)

    def close(self) -> None:
        if not self.closed:
            self.closed = True
            asyncio.get_running_loop().remove_reader(self._socket)
            self._socket.close()
            self._news.set()

    def offers(self, interface: str) -> bool:
        """Known after the first round trip."""
        return interface in self._globals

    def bind(self, interface: str, version: int = 1, handler: EventHandler | None = None) -> int:
        if not self.offers(interface):
            raise VoicedError(f"The compositor lacks {interface}; use one that has it.")
        new = self._new_id(handler)
        self.send(self._registry, _BIND, self._globals[interface], interface, version, new)
        return new

    def create(
        self,
        parent: int,
        opcode: int,
        *arguments: int,
        handler: EventHandler | None = None,
        descriptor: int | None = None,
    ) -> int:
        """Sends a request whose first argument is a new object."""
        new = self._new_id(handler)
        self.send(parent, opcode, new, *arguments, descriptor=descriptor)
        return new

    def listen(self, target: int, handler: EventHandler) -> None:
        """For an object that the compositor created."""
        self._handlers[target] = handler

    def send(
        self, target: int, opcode: int, *arguments: int | str, descriptor: int | None = None
    ) -> None:
        """A lost connection is reported by the next wait."""
        body = b"".join(map(_packed, arguments))
        message = _HEADER.pack(target, opcode, _HEADER.size + len(body)) + body
        try:
            if descriptor is None:
                self._socket.sendall(message)
            else:
                socket.send_fds(self._socket, [message], [descriptor])
        except OSError:
            self.close()

    async def round_trip(self) -> None:
        """Waits until the events caused by all requests so far have been handled."""
        done = asyncio.Event()
        self.create(_DISPLAY, _SYNC, handler=lambda *_: done.set())
        if not await self.until(done.is_set):
            raise VoicedError("The compositor does not answer; try again.")

    async def until(self, condition: Callable[[], object], timeout: float = TIMEOUT) -> bool:
        """Whether events made the condition true in time."""
        try:
            async with asyncio.timeout(timeout):
                while not condition():
                    if self.closed:
                        raise VoicedError("The compositor closed the connection; try again.")
                    self._news.clear()
                    await self._news.wait()
        except TimeoutError:
            return False
        return True

    def _new_id(self, handler: EventHandler | None) -> int:
        self._last_id += 1
        if handler:
            self._handlers[self._last_id] = handler
        return self._last_id

    def _receive(self) -> None:
        try:
            data, descriptors, _, _ = socket.recv_fds(self._socket, 4096, _MAX_DESCRIPTORS)
        except OSError:
            data = b""
        if not data:
            self.close()
            return
        self._descriptors.extend(descriptors)
        self._unread += data
        while len(self._unread) >= _HEADER.size:
            target, opcode, size = _HEADER.unpack_from(self._unread)
            if len(self._unread) < size:
                break
            arguments = EventArguments(self._unread[_HEADER.size : size], self._descriptors)
            self._unread = self._unread[size:]
            if handler := self._handlers.get(target):
                handler(opcode, arguments)
        self._news.set()

    def _on_display(self, event: int, arguments: EventArguments) -> None:
        if event == _ERROR:
            self.close()
        elif event == _DELETE_ID:
            self._handlers.pop(arguments.number(), None)

    def _on_registry(self, event: int, arguments: EventArguments) -> None:
        if event == _GLOBAL:
            name = arguments.number()
            self._globals.setdefault(arguments.string(), name)


def _packed(argument: int | str) -> bytes:
    if isinstance(argument, int):
        return struct.pack("I", argument)
    text = argument.encode() + b"\0"
    return struct.pack("I", len(text)) + text + bytes(-len(text) % 4)
