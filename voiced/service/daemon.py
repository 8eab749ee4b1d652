"""The daemon: one session on the sound card, with the desktop's ways to control it."""

import asyncio
import logging
import signal
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, NoReturn

from voiced.audio.device.sound_card import SoundCard
from voiced.config import Settings
from voiced.control.controls import Controls
from voiced.control.server import ControlServer
from voiced.desktop import applications, hotkeys, media, notifications, tray
from voiced.desktop.dictation import Dictation
from voiced.desktop.host import HostDesktop
from voiced.desktop.hotkeys import terminal
from voiced.desktop.notifications import failures
from voiced.engine import Engine
from voiced.errors import VoicedError, explained
from voiced.events import Bus, Event, Failure, State, StateChanged, TurnEnded
from voiced.llm.context.prompt import check_context_files
from voiced.login import is_service
from voiced.metrics.log import log_turns
from voiced.metrics.statistics import Statistics
from voiced.request import QUESTIONS
from voiced.server import credentials
from voiced.service import memory, systemd
from voiced.service.hangup import ControllingTerminal
from voiced.service.serving import DaemonServer
from voiced.session.session import Session
from voiced.state_folder import StateLock

log = logging.getLogger(__name__)

FIRST_RETRY_S = 2.0
LONGEST_RETRY_S = 60.0


class Daemon(Controls):
    """SIGHUP reads the settings again, and replaces the engine and the session.

    The caller holds `state_lock`, so that nobody else gets it between two sessions.
    """

    def __init__(
        self, load: Callable[[], Settings], tty: ControllingTerminal, state_lock: StateLock
    ) -> None:
        self._state_lock = state_lock
        self._load = load
        self._tty = tty
        self._bus = Bus()
        self._dictation = Dictation(self._bus)
        self._server = DaemonServer(self._bus)
        self._hotkey = ""
        self._wanted = load()  # the settings to start with next
        self._working: Settings | None = None  # the last ones that got as far as being ready
        self._reload_requested = asyncio.Event()
        self._prepare(muted=False)

    @property
    def session(self) -> Session:
        return self._session

    @property
    def settings(self) -> Settings:
        return self._engine.settings

    @property
    def _state(self) -> State:
        """A session that has closed is about to be replaced."""
        state = self._session.state
        return "starting" if state == "closed" else state

    def status(self) -> dict[str, object]:
        card = self._card
        return {
            "state": self._state,
            "mode": self.settings.listen.mode,
            "backend": self._session.llm_description,
            "hotkey": self._hotkey,
            "tasks": len(asyncio.all_tasks()),
            "microphone": card.input.name if card.input else card.input_fault,
            "muted": self._session.muted,
            **self._session.alert_status,
            **self._server.status(),
        }

    def page_url(self) -> str:
        return self._server.page_url()

    def reset(self) -> Awaitable[None]:
        return self._reporting(super().reset())

    def mute(self) -> Awaitable[None]:
        return self._reporting(super().mute())

    def unmute(self) -> Awaitable[None]:
        return self._reporting(super().unmute())

    async def run(self) -> None:
        """Until SIGTERM or SIGINT, or until the terminal that it was started in closes."""
        loop = asyncio.get_running_loop()
        bus = self._bus
        task = asyncio.current_task()
        assert task
        for ending in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(ending, task.cancel)
        loop.add_signal_handler(signal.SIGHUP, self._on_sighup, task)
        with (
            suppress(asyncio.CancelledError),
            bus.subscribed(log_turns(lambda: self.settings.log.transcripts)),
            Statistics() as statistics,
            bus.subscribed(statistics.observe),
        ):
            try:
                async with self._dictation, ControlServer(self, bus):
                    await _together(
                        systemd.report(bus, lambda: self._card.alive),
                        failures.show(bus, lambda: self.settings.desktop.notifications),
                        self._serve_for_ever(),
                        until=self._tty.wait_until_closed(),
                    )
            finally:
                systemd.stopping()

    def _reporting(self, outcome: Awaitable[None]) -> Awaitable[None]:
        """Publish a failure, since neither the tray nor a key binding can show one."""

        def report(done: asyncio.Future[None]) -> None:
            if not done.cancelled() and (error := done.exception()):
                self._bus.publish(Failure(str(error)))

        future = asyncio.ensure_future(outcome)
        future.add_done_callback(report)
        return future

    def _prepare(self, *, muted: bool) -> None:
        """Make the next engine and session. They load nothing yet, but can be muted already."""
        settings = self._wanted
        remote_slots = settings.server.cache_slots if settings.server.enabled else 0
        self._engine = Engine(settings, sessions=1 + remote_slots, bus=self._bus)
        self._card = SoundCard(
            settings.audio,
            self._bus,
            cancel_echo=True,
            hands_free=settings.listen.mode != "push-to-talk",
            wait=is_service() or self._is_going_back(),
        )
        self._session = Session(
            self._engine,
            audio_in=self._card,
            audio_out=self._card,
            muted=muted,
            persistent=True,
            state_lock=self._state_lock,
            dictate=self._dictation.type,
            desktop=HostDesktop(),
        )

    def _is_going_back(self) -> bool:
        """Whether the settings have worked before, so that a missing device is worth a wait."""
        return self._wanted == self._working

    async def _serve_for_ever(self) -> NoReturn:
        """Only the very first start can fail for good."""
        retry_s = FIRST_RETRY_S
        while True:
            self._bus.publish(StateChanged("starting"))
            try:
                await self._serve()
                retry_s = FIRST_RETRY_S
            except Exception as error:
                if self._working is None:
                    raise
                if self.settings != self._working:
                    self._keep_old_settings(error)
                    if not self._reload_requested.is_set():
                        self._wanted = self._working
                else:
                    await self._wait_to_retry(error, retry_s)
                    retry_s = min(2 * retry_s, LONGEST_RETRY_S)
            self._reload_requested.clear()
            self._prepare(muted=self._session.muted)

    async def _wait_to_retry(self, error: Exception, retry_s: float) -> None:
        if retry_s == FIRST_RETRY_S:
            self._bus.publish(Failure(f"{explained(error)} voiced keeps trying to start."))
        with suppress(TimeoutError):
            async with asyncio.timeout(retry_s):
                await self._reload_requested.wait()

    async def _serve(self) -> None:
        """Run one session, until a reload is requested."""
        desktop = self.settings.desktop
        observers: list[Coroutine[Any, Any, object]] = []
        if desktop.notifications:
            observers.append(notifications.show(desktop, self, self._bus))
        if desktop.tray:
            observers.append(tray.show(self, self._bus))
        with self._session.bus.subscribed(self._relay):
            await _together(*observers, until=self._converse())

    async def _converse(self) -> None:
        settings = self.settings
        await asyncio.to_thread(applications.installed)  # or the first request would wait for it
        async with self._card, self._engine, self._session as session:
            self._working = settings
            memory.collect_after_loading()
            log.info("Ready, in %s mode", settings.listen.mode)
            keys = hotkeys.extra_keys(settings)
            await _together(
                hotkeys.listen(settings.desktop, self, self._bus, self._describe_hotkey, keys),
                terminal.space_bar(session),
                memory.collect_between_turns(session),
                media.duck_during_turns(self._bus, settings.tools.duck),
                self._server.run(self._engine, session),
                until=self._reload_requested.wait(),
            )

    def _relay(self, event: Event) -> None:
        """The log, the statistics and `follow` count a turn only if it answered a question."""
        if not isinstance(event, TurnEnded) or event.source in QUESTIONS:
            self._bus.publish(event)

    def _on_sighup(self, task: asyncio.Task[None]) -> None:
        if self._tty.has_closed():
            task.cancel()
            return
        systemd.reloading()
        try:
            settings = self._load()
            check_context_files(settings.llm)
            if settings.server.enabled:
                credentials.check_settings(settings.server)
        except Exception as error:
            self._keep_old_settings(error)
            self._bus.publish(StateChanged(self._state))  # tells systemd that it is over
        else:
            self._wanted = settings
            self._reload_requested.set()

    def _keep_old_settings(self, error: Exception) -> None:
        self._bus.publish(Failure(f"The old settings stay in force. {explained(error)}"))

    def _describe_hotkey(self, description: str) -> None:
        self._hotkey = description


async def _together(*work: Coroutine[Any, Any, object], until: Coroutine[Any, Any, object]) -> None:
    """Run all of it until `until` returns or any of it fails."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(each) for each in work]
            await group.create_task(until)
            for task in tasks:
                task.cancel()
    except* VoicedError as errors:
        raise errors.exceptions[0] from None
