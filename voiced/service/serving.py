"""Runs the server: alone, as `voiced serve`, or beside the daemon's own session."""

import asyncio
import logging
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

from voiced.config import Settings
from voiced.engine import Engine
from voiced.errors import VoicedError, explained
from voiced.events import Bus, Event, Failure, StateChanged
from voiced.service import journal, memory, systemd
from voiced.session.session import Session

if TYPE_CHECKING:  # aiohttp is imported only to serve
    from voiced.server.app import Server

log = logging.getLogger(__name__)


async def serve(settings: Settings) -> None:
    """Until SIGTERM or SIGINT."""
    from voiced.server.app import Server

    task = asyncio.current_task()
    assert task
    for ending in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(ending, task.cancel)
    bus = Bus()
    engine = Engine(settings, sessions=settings.server.cache_slots, bus=bus)
    reporting = asyncio.create_task(systemd.report(bus, lambda: True))
    with suppress(asyncio.CancelledError), bus.subscribed(_log_failure):
        try:
            async with engine, Server(engine) as server:
                await server.load_models()
                memory.collect_after_loading()
                _print_address(server)
                bus.publish(StateChanged("idle"))
                await memory.collect_after(server.sessions.used)
        finally:
            reporting.cancel()
            systemd.stopping()


def _print_address(server: Server) -> None:
    if not journal.is_journal(sys.stdout):
        print(server.page_url, flush=True)
    elif not server.has_fixed_token:
        log.warning("The token is kept out of the journal; set server.token_file to know it.")


def _log_failure(event: Event) -> None:
    if isinstance(event, Failure):
        log.error("%s", event.message)


class DaemonServer:
    """The daemon's server, if `server.enabled`. The daemon goes on if it cannot start."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._server: Server | None = None
        self._fault = ""

    def status(self) -> dict[str, object]:
        if self._server:
            return {"server": self._server.url, "remote_sessions": self._server.sessions.count}
        return {"server_fault": self._fault} if self._fault else {}

    def page_url(self) -> str:
        if self._server:
            return self._server.page_url
        raise VoicedError(
            self._fault
            or "The daemon is not serving; set server.enabled, reload it, and let its models load."
        )

    async def run(self, engine: Engine, desktop: Session) -> None:
        """Enter the desktop's session first: it then has the first prompt cache slots."""
        self._fault = ""
        if not engine.settings.server.enabled:
            return
        await asyncio.to_thread(import_module, "voiced.server.app")
        from voiced.server.app import Server

        try:
            async with Server(engine) as server:
                with desktop.bus.subscribed(server.sessions.priority.observe):
                    await server.load_models()
                    log.info("`voiced address` prints the page's address with its token.")
                    self._server = server
                    await memory.collect_after(server.sessions.used, lambda: desktop.is_busy)
        except Exception as error:
            self._fault = str(explained(error))
            self._bus.publish(Failure(self._fault))
        finally:
            self._server = None
