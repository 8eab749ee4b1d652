"""Keeps one driver process running. Every fault of a device ends its driver, and gets a new one."""

import asyncio
import logging
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol

from voiced.audio.device import protocol
from voiced.audio.device.protocol import NOUNS, Device, Job

log = logging.getLogger(__name__)

_RETRY_S, _FAILING_RETRY_S, _SLOWEST_RETRY_S = 0.05, 1.0, 5.0
_HEALTHY_S = 3.0  # a driver that lasted this long was not failing from the start


class Owner(Protocol):
    def connected(self, device: Device) -> None: ...
    def received(self, message: Any) -> None: ...
    def lost(self, fault: str) -> None: ...


class Link:
    def __init__(self, job: Job, owner: Owner, complain: Callable[[str], None]) -> None:
        self._job, self._owner, self._complain = job, owner, complain
        self._writer: asyncio.StreamWriter | None = None
        self.device: Device | None = None
        self.fault = f"The {NOUNS[job.direction]} stopped working; check it with `voiced doctor`."
        self._stopped_working = self.fault
        self.settled = asyncio.Event()
        """Set once there is either a device or a reason why not."""

    def send(self, message: object) -> None:
        """Dropped while there is no device."""
        if self.device and self._writer and not self._writer.is_closing():
            self._writer.write(protocol.pack(message))

    async def run(self) -> None:
        loop, delay = asyncio.get_running_loop(), _RETRY_S
        while True:
            began = loop.time()
            try:
                await self._run_driver()
            except OSError as error:
                log.debug("The %s driver ended: %s", self._job.direction, error)
            finally:
                self.device = None
                self._owner.lost(self.fault)
            self.settled.set()
            delay = _RETRY_S if loop.time() - began > _HEALTHY_S else delay * 2
            delay = min(delay, _SLOWEST_RETRY_S)
            if delay > _FAILING_RETRY_S:
                self._complain(self.fault)
            await asyncio.sleep(delay)

    async def _run_driver(self) -> None:
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                driver = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-P", "-m", "voiced.audio.device.driver"),
                    stdin=theirs.fileno(),
                    stdout=asyncio.subprocess.DEVNULL,
                    stderr=None if log.isEnabledFor(logging.DEBUG) else asyncio.subprocess.DEVNULL,
                    env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                    start_new_session=True,  # out of reach of Ctrl-C, with a CPU share of its own
                )
            try:
                reader, self._writer = await asyncio.open_unix_connection(sock=ours)
                self._writer.write(protocol.pack(self._job))
                with suppress(asyncio.IncompleteReadError):
                    while True:
                        self._handle(await protocol.read(reader))
            finally:
                if self._writer:
                    self._writer.transport.abort()
                # Not `driver.kill`, which may reap the process behind asyncio's back.
                with suppress(ProcessLookupError):
                    if driver.returncode is None:
                        os.kill(driver.pid, signal.SIGKILL)
                log.debug("The %s driver exited: %s", self._job.direction, await driver.wait())

    def _handle(self, message: Any) -> None:
        if isinstance(message, Device):
            log.info("The %s is %s", NOUNS[message.direction], message.description)
            self.device, self.fault = message, self._stopped_working
            self._job = self._job._replace(server_only=message.on_server)
            self._owner.connected(message)
            self.settled.set()
        elif isinstance(message, str):
            self.fault = message
            self._complain(message)
            self.settled.set()
        else:
            self._owner.received(message)
