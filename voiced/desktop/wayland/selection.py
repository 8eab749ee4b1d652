"""Reads and sets one selection: the clipboard, or the primary selection."""

import asyncio
import os
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace

from voiced.desktop.wayland.connection import Compositor, EventArguments

READ_TIMEOUT = 2.0

Formats = Mapping[str, bytes]  # by MIME type

# The same in all these protocols
_CREATE_SOURCE, _GET_DEVICE, _OFFER, _DESTROY_SOURCE = 0, 1, 0, 1  # requests
_DATA_OFFER, _MIME_TYPE = 0, 0  # events

# X11 programs list these among their formats, but they are requests and hold no content.
_X11_TARGETS = ("DELETE", "MULTIPLE", "SAVE_TARGETS", "TARGETS", "TIMESTAMP")


@dataclass(frozen=True)
class SelectionProtocol:
    """The protocols for selections differ in little but their opcodes."""

    manager: str
    version: int = 1
    needs_focus: bool = True
    set_request: int = 0
    receive_request: int = 0
    destroy_offer_request: int = 1
    selection_event: int = 1
    send_event: int = 0
    cancelled_event: int = 1


def _data_control(manager: str, version: int) -> tuple[SelectionProtocol, SelectionProtocol]:
    clipboard = SelectionProtocol(manager, version, needs_focus=False)
    return clipboard, replace(clipboard, set_request=2, selection_event=3)


# For the clipboard and the primary selection; the best pair first.
PROTOCOLS = (
    _data_control("zwlr_data_control_manager_v1", 2),
    _data_control("ext_data_control_manager_v1", 1),
    (
        SelectionProtocol(
            "wl_data_device_manager",
            set_request=1,
            receive_request=1,
            destroy_offer_request=2,
            selection_event=5,
            send_event=1,
            cancelled_event=2,
        ),
        SelectionProtocol("zwp_primary_selection_device_manager_v1"),
    ),
)


class SelectionSource:
    """Hands its content to each program that pastes, until something else is copied."""

    def __init__(
        self, compositor: Compositor, protocol: SelectionProtocol, manager: int, formats: Formats
    ) -> None:
        self.reads = 0
        self.replaced = False
        self._compositor = compositor
        self._protocol = protocol
        self._formats = formats
        self._writes: set[asyncio.Task[None]] = set()
        self.id = compositor.create(manager, _CREATE_SOURCE, handler=self._on_event)
        for mime_type in formats:
            compositor.send(self.id, _OFFER, mime_type)

    def _on_event(self, event: int, arguments: EventArguments) -> None:
        if event == self._protocol.send_event:
            self.reads += 1
            content = self._formats.get(arguments.string(), b"")
            write = asyncio.create_task(_write(arguments.descriptor(), content))
            self._writes.add(write)
            write.add_done_callback(self._writes.discard)
        elif event == self._protocol.cancelled_event and not self.replaced:
            self.replaced = True
            self._compositor.send(self.id, _DESTROY_SOURCE)


class Selection:
    def __init__(self, compositor: Compositor, protocol: SelectionProtocol, seat: int) -> None:
        self._compositor = compositor
        self._protocol = protocol
        self._offers: dict[int, list[str]] = {}
        self._current = 0
        self._manager = compositor.bind(protocol.manager, protocol.version)
        self._device = compositor.create(self._manager, _GET_DEVICE, seat, handler=self._on_event)

    async def read(self) -> Formats:
        """The formats that the owner hands over in time."""
        offer = self._current
        formats = {}
        with suppress(TimeoutError):
            async with asyncio.timeout(READ_TIMEOUT):
                for mime_type in _worth_reading(self._offers.get(offer, [])):
                    if offer == self._current:
                        formats[mime_type] = await self._receive(offer, mime_type)
        return formats

    def set(self, formats: Formats, serial: int | None) -> SelectionSource:
        """`serial` is that of the keyboard focus, for the protocols that need it."""
        source = SelectionSource(self._compositor, self._protocol, self._manager, formats)
        self._set(source.id, serial)
        return source

    def clear(self, serial: int | None) -> None:
        self._set(0, serial)

    def _set(self, source: int, serial: int | None) -> None:
        proof = [serial or 0] if self._protocol.needs_focus else []
        self._compositor.send(self._device, self._protocol.set_request, source, *proof)

    async def _receive(self, offer: int, mime_type: str) -> bytes:
        ours, theirs = os.pipe()
        self._compositor.send(offer, self._protocol.receive_request, mime_type, descriptor=theirs)
        os.close(theirs)
        reader = asyncio.StreamReader()
        transport, _ = await asyncio.get_running_loop().connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(reader), os.fdopen(ours, "rb")
        )
        with closing(transport):
            return await reader.read()

    def _on_event(self, event: int, arguments: EventArguments) -> None:
        if event == _DATA_OFFER:
            self._add_offer(arguments.number())
        elif event == self._protocol.selection_event:
            self._current = arguments.number()
            for offer in self._offers.keys() - {self._current}:
                del self._offers[offer]
                self._compositor.send(offer, self._protocol.destroy_offer_request)

    def _add_offer(self, offer: int) -> None:
        mime_types = self._offers[offer] = []

        def on_event(event: int, arguments: EventArguments) -> None:
            if event == _MIME_TYPE:
                mime_types.append(arguments.string())

        self._compositor.listen(offer, on_event)


def _worth_reading(mime_types: list[str]) -> list[str]:
    """Text first. A picture is offered in many formats, each encoded on request; PNG will do."""
    wanted = [name for name in mime_types if name not in _X11_TARGETS]
    if "image/png" in wanted:
        wanted = [
            name
            for name in wanted
            if name in ("image/png", "image/svg+xml") or not name.startswith("image/")
        ]
    return sorted(wanted, key=lambda name: not name.startswith("text/plain"))


async def _write(descriptor: int, content: bytes) -> None:
    transport, _ = await asyncio.get_running_loop().connect_write_pipe(
        asyncio.Protocol, os.fdopen(descriptor, "wb")
    )
    transport.write(content)
    transport.close()
