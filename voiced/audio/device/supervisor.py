"""Keeps one driver process running. Any fault of a device ends its driver, and another starts."""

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
from voiced.audio.device.protocol import NOUNS, Device, DeviceFault, DriverConfig

log = logging.getLogger(__name__)

_DRIVER_COMMAND = (sys.executable, "-P", "-m", "voiced.audio.device.driver")
_RETRY_S = 0.05
_FAILING_RETRY_S = 1.0  # once restarts have backed off this far, the user is told
_SLOWEST_RETRY_S = 5.0
_HEALTHY_S = 3.0  # a driver that lasted this long was not failing from the start
_WATCH_S = 2.0
_CONFIRM_S = 0.5


class DriverListener(Protocol):
    """Told when a driver finds its device, sends a message, or ends."""

    def connected(self, device: Device) -> None: ...
    def received(self, message: Any) -> None: ...
    def lost(self, fault: str) -> None: ...


class DriverSupervisor:
    def __init__(
        self, config: DriverConfig, listener: DriverListener, report_fault: Callable[[str], None]
    ) -> None:
        self._config = config
        self._listener = listener
        self._report_fault = report_fault
        self._writer: asyncio.StreamWriter | None = None
        self.device: Device | None = None
        self.fault = (
            f"The {NOUNS[config.direction]} stopped working; check it with `voiced doctor`."
        )
        self._stopped_working = self.fault
        self.ready = asyncio.Event()
        """Set once there is either a device or a reason why not."""

    def send(self, message: object) -> None:
        """Send the driver a message, or drop it while there is no device."""
        if self.device and self._writer and not self._writer.is_closing():
            self._writer.write(protocol.pack(message))

    async def run(self) -> None:
        """Start a driver, and another whenever it ends, until cancelled."""
        loop = asyncio.get_running_loop()
        delay = _RETRY_S
        while True:
            began = loop.time()
            try:
                await self._run_driver()
            except OSError as error:
                log.debug("The %s driver ended: %s", self._config.direction, error)
            finally:
                self.device = None
                self._listener.lost(self.fault)
            self.ready.set()
            delay = _RETRY_S if loop.time() - began > _HEALTHY_S else delay * 2
            delay = min(delay, _SLOWEST_RETRY_S)
            if delay > _FAILING_RETRY_S:
                self._report_fault(self.fault)
            await asyncio.sleep(delay)

    async def _run_driver(self) -> None:
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                driver = await asyncio.create_subprocess_exec(
                    *_DRIVER_COMMAND,
                    stdin=theirs.fileno(),
                    stdout=asyncio.subprocess.DEVNULL,
                    stderr=None if log.isEnabledFor(logging.DEBUG) else asyncio.subprocess.DEVNULL,
                    env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                    start_new_session=True,  # out of reach of Ctrl-C, with a CPU share of its own
                )
            watchdog = asyncio.create_task(self._kill_if_stopped(driver))
            try:
                reader, self._writer = await asyncio.open_unix_connection(sock=ours)
                self._writer.write(protocol.pack(self._config))
                with suppress(asyncio.IncompleteReadError):
                    while True:
                        self._handle(await protocol.read(reader))
            finally:
                watchdog.cancel()
                if self._writer:
                    self._writer.transport.abort()
                _kill(driver)
                log.debug("The %s driver exited: %s", self._config.direction, await driver.wait())

    async def _kill_if_stopped(self, driver: asyncio.subprocess.Process) -> None:
        """A driver's own alarm ends it when it hangs, but cannot while it is stopped.

        It must be found so twice, since it may have been stopped and continued together with us.
        """
        with suppress(ChildProcessError):  # it has ended
            while True:
                await asyncio.sleep(_WATCH_S)
                if _is_stopped(driver):
                    await asyncio.sleep(_CONFIRM_S)
                    if _is_stopped(driver):
                        break
            log.warning("The %s's process is stopped; replacing it", NOUNS[self._config.direction])
            _kill(driver)

    def _handle(self, message: Any) -> None:
        if isinstance(message, Device):
            log.info("The %s is %s", NOUNS[message.direction], message.description)
            self.device = message
            self.fault = self._stopped_working
            self._config = self._config._replace(server_only=message.on_server)
            self._listener.connected(message)
            self.ready.set()
        elif isinstance(message, DeviceFault):
            self.fault = message.message
            self._report_fault(self.fault)
            self.ready.set()
        else:
            self._listener.received(message)


def _is_stopped(driver: asyncio.subprocess.Process) -> bool:
    return bool(os.waitid(os.P_PID, driver.pid, os.WSTOPPED | os.WNOHANG | os.WNOWAIT))


def _kill(driver: asyncio.subprocess.Process) -> None:
    # Not `driver.kill`, which may reap the process behind asyncio's back.
    with suppress(ProcessLookupError):
        if driver.returncode is None:
            os.kill(driver.pid, signal.SIGKILL)
